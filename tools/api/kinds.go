package api

// A Codec names the way that capi/bind reads and writes a kind of parameter.
type Codec string

// The codecs that the generators treat specially. Any other is just the name of bind's methods.
const (
	Handle  Codec = "Handle"
	Length  Codec = "Length" // not passed on: the arrays that it measures carry it
	Buffer  Codec = "Buffer" // an address that comes in, whichever way the data goes
	Status  Codec = "Status"
	String  Codec = "String"
	Ignored Codec = ""
)

// A Kind is what a parameter means, which decides its type in every language and its translation.
type Kind struct {
	Name    string
	Codec   Codec
	Set     string // the constants that need translating, if any
	C       string // the type of one value
	Large   string // the same in the large-count form, if it differs
	Fortran string // "" if Fortran has no such parameter
	F08     string // the type in mpi_f08, unless it follows from the rest

	// InC and InFortran name C functions that replace the language's sentinels.
	InC, InFortran string
	// Raw is set for a C type that is the same for input and output, and never const.
	Raw bool
	// Variable is set if Fortran's entry point passes on the variable's address, and not its value.
	Variable bool
	// Texts is set for an array of strings. It is Fortran's dimensions, and Reader is bind's method.
	Texts, Reader string
}

// The Fortran types.
const (
	Integer        = "integer"
	AddressInteger = "integer(kind=MPI_ADDRESS_KIND)"
	CountInteger   = "integer(kind=MPI_COUNT_KIND)"
	OffsetInteger  = "integer(kind=MPI_OFFSET_KIND)"
	Logical        = "logical"
	Character      = "character(len=*)"
	Choice         = "type(*)"
	Procedure      = "external"
	Pointer        = "type(c_ptr)"
)

func callback(codec Codec, set, c string) Kind {
	return Kind{Codec: codec, Set: set, C: c + " *", Fortran: Procedure, Raw: true}
}

var kinds = map[string]Kind{
	"int":        {Codec: "Int", C: "int", Fortran: Integer},
	"bool":       {Codec: "Bool", C: "int", Fortran: Logical},
	"index":      {Codec: "Index", C: "int", Fortran: Integer}, // counts from 1 in Fortran
	"range":      {Codec: "Range", C: "int", Fortran: Integer, Raw: true},
	"length":     {Codec: Length, C: "int", Fortran: Integer},
	"longLength": {Codec: Length, C: "int", Large: "MPI_Count", Fortran: Integer},
	"count":      {Codec: "Count", C: "int", Large: "MPI_Count", Fortran: Integer},
	"disp":       {Codec: "Count", C: "int", Large: "MPI_Aint", Fortran: Integer},
	"bytes":      {Codec: "Count", C: "MPI_Aint", Large: "MPI_Count", Fortran: AddressInteger},
	"aint":       {Codec: "Count", C: "MPI_Aint", Fortran: AddressInteger},
	"bigcount":   {Codec: "Count", C: "MPI_Count", Fortran: CountInteger},
	"oldCount":   {Codec: "Count", C: "int", Fortran: Integer},
	"oldAint":    {Codec: "Count", C: "MPI_Aint", Fortran: Integer},
	"contents":   {Codec: "Content", C: "int", Fortran: Integer},
	"weights":    {Codec: "Weight", C: "int", Fortran: Integer, InC: "c_weights", InFortran: "fortran_weights"},
	"asserts":    {Codec: "Bits", Set: "Assert", C: "int", Fortran: Integer},
	"double":     {C: "double", Fortran: "double precision"},

	"buffer":      {Codec: Buffer, Set: "Address", C: "void *", Fortran: Choice, InFortran: "fortran_buffer"},
	"bufferSpace": {Codec: Buffer, Set: "Address", C: "void *", Fortran: Choice, InFortran: "fortran_buffer", Raw: true},
	"memory":      {Codec: Buffer, C: "void *", Fortran: Choice, Raw: true},
	"pointer":     {Codec: "Pointer", C: "void *", Fortran: AddressInteger, F08: Pointer, Raw: true},
	"detached":    {Codec: "Detached", Set: "Address", C: "void *", Fortran: Choice, F08: Pointer, InFortran: "DISCARDED", Raw: true},

	// An array of requests of which one is to end, and that one's index.
	"candidate": {Codec: Handle, Set: "Request", C: "MPI_Request", Fortran: Integer, Reader: "Candidate"},
	"chosen":    {Codec: "Chosen", C: "int", Fortran: Integer},

	"status":    {Codec: Status, C: "MPI_Status", Fortran: Integer, InC: "c_status", InFortran: "fortran_status"},
	"string":    {Codec: String, C: "char *", Fortran: Character},
	"infoKey":   {Codec: String, C: "char *", Fortran: Character}, // checked against the ABI's limit
	"infoValue": {Codec: String, C: "char *", Fortran: Character},
	"stringTag": {Codec: String, C: "char *", Fortran: Character, Reader: "StringTag"},
	"resultlen": {Codec: "Resultlen", C: "int", Fortran: Integer}, // of the string before it
	"buflen":    {Codec: "Buflen", C: "int", Fortran: Integer},    // counts the NUL in C

	"attribute":    {Codec: "Attribute", C: "void *", Fortran: AddressInteger, Raw: true},
	"oldAttribute": {Codec: "Attribute", C: "void *", Fortran: Integer, Raw: true},
	"state":        {Codec: "Count", C: "void *", Fortran: AddressInteger, Raw: true},
	"oldState":     {Codec: "Count", C: "void *", Fortran: Integer, Raw: true},

	"userFn":           {Codec: "UserFunction", C: "MPI_User_function *", Large: "MPI_User_function_c *", Fortran: Procedure, Raw: true},
	"commErrhandlerFn": callback("ErrorFunction", "", "MPI_Comm_errhandler_function"),
	"commCopyFn":       callback("CopyFunction", "Comm", "MPI_Comm_copy_attr_function"),
	"commDeleteFn":     callback("DeleteFunction", "Comm", "MPI_Comm_delete_attr_function"),
	"typeCopyFn":       callback("CopyFunction", "Datatype", "MPI_Type_copy_attr_function"),
	"typeDeleteFn":     callback("DeleteFunction", "Datatype", "MPI_Type_delete_attr_function"),
	"winErrhandlerFn":  callback("ErrorFunction", "", "MPI_Win_errhandler_function"),
	"winCopyFn":        callback("CopyFunction", "Win", "MPI_Win_copy_attr_function"),
	"winDeleteFn":      callback("DeleteFunction", "Win", "MPI_Win_delete_attr_function"),
	"oldCopyFn":        callback("OldCopyFunction", "Comm", "MPI_Copy_function"),
	"oldDeleteFn":      callback("DeleteFunction", "Comm", "MPI_Delete_function"),

	// For spawning, as ~array_of_commands:commands[] ~argv:arguments ~array_of_argv:argumentLists[] >array_of_errcodes:errcodes[].
	"commands":      {Codec: String, C: "char **", Fortran: Character, Raw: true, Texts: "(*)", Reader: "Commands"},
	"arguments":     {Codec: String, C: "char **", Fortran: Character, Raw: true, Texts: "(*)", Reader: "Arguments", InFortran: "fortran_argv"},
	"argumentLists": {Codec: String, C: "char ***", Fortran: Character, Raw: true, Texts: "(count, *)", Reader: "ArgumentLists", InFortran: "fortran_argv"},
	"errcodes":      {Codec: "Errcode", Set: "Error", C: "int", Fortran: Integer, InFortran: "fortran_errcodes"},

	"grequestQueryFn":     callback("QueryFunction", "", "MPI_Grequest_query_function"),
	"grequestFreeFn":      callback("FreeFunction", "", "MPI_Grequest_free_function"),
	"grequestCancelFn":    callback("CancelFunction", "", "MPI_Grequest_cancel_function"),
	"requestState":        {Codec: "RequestState", C: "void *", Fortran: AddressInteger, Raw: true, Variable: true},
	"anyLogical":          {Codec: "Logical", C: "void *", Fortran: Logical, Raw: true},
	"sessionErrhandlerFn": callback("ErrorFunction", "", "MPI_Session_errhandler_function"),

	"offset":           {Codec: "Count", C: "MPI_Offset", Fortran: OffsetInteger},
	"viewDisp":         {Codec: "Displacement", C: "MPI_Offset", Fortran: OffsetInteger},
	"amode":            {Codec: "Bits", Set: "Mode", C: "int", Fortran: Integer},
	"fileErrhandlerFn": callback("ErrorFunction", "", "MPI_File_errhandler_function"),
	"extentFn":         callback("ExtentFunction", "", "MPI_Datarep_extent_function"),
	"conversionFn": {Codec: "ConversionFunction", C: "MPI_Datarep_conversion_function *", Large: "MPI_Datarep_conversion_function_c *",
		Fortran: Procedure, Raw: true},

	// The tool interface. A text's length follows it.
	"toolText":         {Codec: "Text", C: "char *"},
	"toolTextLength":   {C: "int *", Raw: true},
	"toolEnum":         {Codec: "Count", C: "MPI_T_enum"},
	"toolCvar":         {Codec: "Count", C: "MPI_T_cvar_handle"},
	"toolPvar":         {Codec: "Count", C: "MPI_T_pvar_handle"},
	"toolSession":      {Codec: "Count", C: "MPI_T_pvar_session"},
	"toolRegistration": {Codec: "Count", C: "MPI_T_event_registration"},
	"toolEvent":        {Codec: "Count", C: "MPI_T_event_instance"},
	"toolObject":       {Codec: "Object", C: "void *", Raw: true},
	"noObject":         {C: "void *", Raw: true},
	"toolEventFn":      callback("EventFunction", "", "MPI_T_event_cb_function"),
	"toolDroppedFn":    callback("EventFunction", "", "MPI_T_event_dropped_cb_function"),
	"toolFreeFn":       callback("EventFunction", "", "MPI_T_event_free_cb_function"),

	"argc":      {C: "int *", Raw: true},
	"argv":      {C: "char ***", Raw: true},
	"argcValue": {C: "int", Raw: true},
	"argvValue": {C: "char **", Raw: true},
	"varargs":   {C: "..."},
}

// kindNamed returns a kind above, or the kind of a set of constants.
func kindNamed(name string, sets []Set) (Kind, bool) {
	kind, ok := kinds[name]
	for _, set := range sets {
		if set.Name == name {
			kind, ok = Kind{Codec: "Int", Set: name, C: "int", Fortran: Integer}, true
			if IsHandleSet(name) {
				kind.Codec, kind.C = Handle, "MPI_"+name
			}
		}
	}
	kind.Name = name
	return kind, ok
}
