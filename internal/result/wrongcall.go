package result

import "strings"

// WrongCall is a call whose result is not what the standard asks.
type WrongCall struct {
	Rank int    `json:"rank"`
	Call string `json:"call"`
	Type string `json:"type,omitempty"`
	Op   string `json:"op,omitempty"`
	// Detail has the size, and what was wrong.
	Detail string `json:"detail"`
	// Known says that the recipe lists it as a bug of the stack.
	Known bool `json:"known"`
}

// String names the call, the type and the operation, and then gives the detail.
func (w WrongCall) String() string {
	text := w.Call
	if w.Type != "" {
		text += " of " + w.Type
	}
	if w.Op != "" {
		text += " with " + w.Op
	}
	return strings.TrimSuffix(text+", "+w.Detail, ", ")
}
