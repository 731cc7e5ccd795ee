package main

const fatalFile, shortageFile = "tools/overlay/_runtime/fatal.go", "fabric/sys/limit/shortage.go"

// Every throw and every panic that is not recovered ends in one line, in place of a dump.
var fatalEdits = []edit{
	{"runtime/print.go", "writeErr(b)\n\t\treturn", "holdPrinted(b)\n\t\treturn"},
	{"runtime/panic.go", "bubble *synctestBubble) bool {", "bubble *synctestBubble) bool {\n\tdieInOneLine(gp, pc, sp)"},
	// No caller can do without the memory, and not all look whether they got it.
	{"runtime/mem_linux.go", "if err == _EACCES {", "throw(\"out of memory\")\n\t\tif err == _EACCES {"},

	// This buffer serves only FIPS mode. If its 32 MiB are over ulimit -d, the kernel kills a command without a word.
	{"crypto/internal/fips140/drbg/*.go", "var memory entropy.ScratchBuffer", ""},
	{"crypto/internal/fips140/drbg/*.go", "seed, err := entropy.Seed(&memory)", "var memory entropy.ScratchBuffer\n\tseed, err := entropy.Seed(&memory)"},
}
