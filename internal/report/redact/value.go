package redact

import "reflect"

// EachString replaces every plain string under a pointer, and each string that a map holds.
// A string of a named type is one of our own words, such as a verdict, and stays. So does what JSON leaves out.
func EachString[T any](pointer *T, replace func(string) string) {
	each(reflect.ValueOf(pointer), replace)
}

func each(v reflect.Value, replace func(string) string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(replace(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			each(v.Elem(), replace)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			each(v.Index(i), replace)
		}
	case reflect.Map:
		for key, held := range v.Seq2() {
			value := reflect.New(held.Type()).Elem()
			value.Set(held)
			each(value, replace)
			v.SetMapIndex(key, value)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				each(value, replace)
			}
		}
	}
}
