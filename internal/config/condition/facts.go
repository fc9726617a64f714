package condition

import (
	"slices"
	"strconv"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/base/usage"
)

// Facts is a table of facts and their values, as a platform declares them or a condition tests them.
type Facts struct {
	Values facts.Flat
	Places map[string]tomlfile.Pos
}

// DecodeEntry implements tomlfile.EntryDecoder.
func (f *Facts) DecodeEntry(e tomlfile.Entry) error { return f.decode(e, "fact", nil) }

// decode checks an entry against its fact's definition. what and otherNames
// word the error for a name that is no fact.
func (f *Facts) decode(e tomlfile.Entry, what string, otherNames []string) error {
	definitions := facts.Definitions()
	i := slices.IndexFunc(definitions, func(d facts.Definition) bool { return d.Name == e.Name })
	if i < 0 {
		for _, d := range definitions {
			otherNames = append(otherNames, d.Name)
		}
		return e.Pos.Errorf("%s", usage.Unknown(what, e.Name, otherNames))
	}
	values, err := factValues(e, definitions[i])
	if err != nil {
		return err
	}
	if f.Values == nil {
		f.Values, f.Places = facts.Flat{}, map[string]tomlfile.Pos{}
	}
	f.Values[e.Name], f.Places[e.Name] = values, e.Pos
	return nil
}

func factValues(e tomlfile.Entry, definition facts.Definition) ([]string, error) {
	switch definition.Kind {
	case facts.Bool:
		return formatted(e, strconv.FormatBool)
	case facts.Number:
		return formatted(e, strconv.Itoa)
	}
	values, err := tomlfile.Values[string](e)
	if err != nil {
		return nil, err
	}
	for _, value := range values {
		if definition.Values != nil && !slices.Contains(definition.Values, value) {
			return nil, e.Pos.Errorf("%s", usage.Unknown("value of "+e.Name, value, definition.Values))
		}
	}
	return values, nil
}

func formatted[T any](e tomlfile.Entry, format func(T) string) ([]string, error) {
	values, err := tomlfile.Values[T](e)
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = format(value)
	}
	return texts, err
}
