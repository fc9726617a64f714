package tomlfile

import (
	"fmt"
	"time"
)

// Duration is written with its unit, as in "90s".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil {
		return fmt.Errorf(`%q is not a duration; write one with its unit, such as "90s"`, text)
	}
	return nil
}

// Entry is one key of a table whose keys are dotted names.
type Entry struct {
	Name string
	Pos  Pos

	doc   *Document
	value any
	at    keyPath
}

// EntryDecoder is a table of dotted names, which may be quoted or not:
// "cma.access" and cma.access are the same key.
type EntryDecoder interface {
	DecodeEntry(Entry) error
}

// Values decodes an entry that holds one T or a list of them.
func Values[T any](e Entry) ([]T, error) {
	value := e.value
	if _, isList := value.([]any); !isList {
		one, err := Value[T](e)
		return []T{one}, err
	}
	list, err := Value[[]T](e)
	if err == nil && len(list) == 0 {
		err = e.Pos.Errorf("%s is an empty list; give it a value, or remove it", e.Name)
	}
	return list, err
}
