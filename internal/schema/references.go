package schema

import "reflect"

// References returns the tables that a table names through the tag "names",
// itself or in the tables within it, as dotted keys such as "neuron.rate".
func References[T any](table T) (keys []string) {
	var visit func(f field)
	visit = func(f field) {
		v := f.value
		switch {
		case isUnset(f):
		case v.Kind() == reflect.Map:
			for _, entry := range entries(f) {
				visit(entry)
			}
		case isTable(v.Type()):
			for _, member := range layoutOf(v).fields {
				visit(member)
			}
		case f.tag.Get("names") == "":
		case v.Kind() == reflect.Slice:
			for _, name := range v.Seq2() {
				visit(field{f.key, f.tag, name})
			}
		default:
			keys = append(keys, Key(f.tag.Get("names"), reflect.Indirect(v).String()))
		}
	}
	visit(field{value: reflect.ValueOf(&table).Elem()})
	return keys
}
