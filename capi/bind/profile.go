package bind

// Profile implements diagnosis.Profiler.
func (b *Binding) Profile(table uintptr) { b.invoke(b.link.Profile, [7]uintptr{table}) }

// FunctionName implements diagnosis.Profiler.
func (*Binding) FunctionName(function int) string { return functionRows[function].name.String() }
