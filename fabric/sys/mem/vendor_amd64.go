package mem

// OnIntel is set on Intel's processors. All cores of one of their sockets share a cache, but a load from
// another core's takes about as long as one from memory, so the best way to move data differs from AMD's.
var OnIntel = func() bool {
	name, _ := cpuid(0)
	return name == 'G'|'e'<<8|'n'<<16|'u'<<24
}()

// Demotes is set where CLDEMOTE can push a line out to the shared cache, which other cores read sooner.
var Demotes = OnIntel && HasVectors && func() bool {
	_, features := cpuid(7)
	return features>>25&1 != 0
}()

// What follows was measured on Xeons before and from Sapphire Rapids, which CLDEMOTE tells apart.
var (
	// SlowBetweenCaches is set where a core is slow to read what another has just written.
	SlowBetweenCaches = !Demotes
	// Reclaims is set where an idle sender gains by taking back the lines of a long frame.
	Reclaims = Demotes
)

// cpuid is for what golang.org/x/sys/cpu does not tell.
func cpuid(leaf uint32) (ebx, ecx uint32)
