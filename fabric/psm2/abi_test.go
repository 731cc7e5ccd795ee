package psm2

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dunlin/tools/mpitest"
)

func TestDeclarationsMatchTheHeaders(t *testing.T) {
	source := `#include <stddef.h>
		#if !__has_include(<psm2.h>)
		#error install the Debian package libpsm2-dev
		#endif
		#include <psm2.h>
		#include <psm2_mq.h>
		#include "library.h"
		#define SAME(ours, a, theirs, b) (offsetof(struct ours, a) == offsetof(struct theirs, b) && \
			sizeof(((struct ours *)0)->a) == sizeof(((struct theirs *)0)->b))
		`
	claims := []string{
		"API_MAJOR == PSM2_VERNO_MAJOR", "API_MINOR <= PSM2_VERNO_MINOR", "sizeof(psm2_uuid_t) == 16",
		"AFFINITY_SKIP == PSM2_EP_OPEN_AFFINITY_SKIP", "CLOSE_GRACEFUL == PSM2_EP_CLOSE_GRACEFUL",
		"RESULT_OK == +PSM2_OK", "RESULT_TIMEOUT == +PSM2_TIMEOUT", "RESULT_DEVICE_FAILURE == +PSM2_EP_DEVICE_FAILURE", "RESULT_NO_PORTS == +PSM2_EP_NO_PORTS_AVAIL",
		"sizeof(struct open_options) >= sizeof(struct psm2_ep_open_opts)", "SAME(open_options, affinity, psm2_ep_open_opts, affinity)",
		"sizeof(struct status) == sizeof(psm2_mq_status_t)", "SAME(status, tag, psm2_mq_status, msg_tag)", "SAME(status, received, psm2_mq_status, nbytes)",
		"SAME(status, result, psm2_mq_status, error_code)", "SAME(status, context, psm2_mq_status, context)",
	}
	header, err := os.ReadFile("library.h")
	require.NoError(t, err)
	functions := regexp.MustCompile(`\(\*(\w+)\)\(`).FindAllSubmatch(header, -1)
	claims = append(claims, fmt.Sprintf("sizeof(struct functions) == %d * sizeof(void *)", len(functions)))
	for _, match := range functions {
		claims = append(claims, fmt.Sprintf("__builtin_types_compatible_p(__typeof__(((struct functions *)0)->%s), __typeof__(&psm2_%[1]s))", match[1]))
	}
	for _, claim := range claims {
		source += fmt.Sprintf("_Static_assert(%s, %[1]q);\n", claim)
	}
	compile := []string{"cc", "-I.", "-fsyntax-only", "-x", "c", "-"}
	mpitest.Run(t, mpitest.Command{Args: compile, Stdin: strings.NewReader(source)}).RequireSuccess(t)
}
