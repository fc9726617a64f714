package facts

// Requirements lists what a node can be required to have, by --require or by a platform.
func Requirements() []string { return []string{"cma", "counter", "verbs"} }
