package main

import "dunlin/tools/api"

// lanes writes a way into the lane by a function's number, for calls that are being timed.
func lanes(table *api.API) *file {
	f := newCFile("capi/front/lanes_gen.h")
	f.line("static inline bool try_lane(struct frame_call *call) {\n    switch (call->function) {")
	for number, function := range coreFunctions(table) {
		if function.Lane != "" && function.Has("query") {
			f.line("    case %d:\n        return LANE_QUERY(%s, call, call->binding);", number, function.Lane)
		} else if function.Lane != "" {
			f.line("    case %d:\n        return LANE(%s, call, call->binding);", number, function.Lane)
		}
	}
	f.line("    }\n    return false;\n}")
	return f
}
