package mem

// OnIntel is set on Intel's processors. All cores of one of their sockets share a cache, but a load from
// another core's takes about as long as one from memory, so the best way to move data differs from AMD's.
var OnIntel = vendor() == 'G'|'e'<<8|'n'<<16|'u'<<24

// vendor returns the first four letters of the maker's name. golang.org/x/sys/cpu does not tell it.
func vendor() uint32
