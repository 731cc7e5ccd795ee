package ibv

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"dunlin/tools/mpitest"
)

func TestDeclarationsMatchTheHeader(t *testing.T) {
	source := "#include <stddef.h>\n#include <infiniband/verbs.h>\n"
	check := func(expression string, number any) {
		source += fmt.Sprintf("_Static_assert((%s) == %d, %[1]q);\n", expression, number)
	}
	members := func(name string, value any) {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if field.Name == "_" {
				continue
			}
			for member := range strings.SplitSeq(field.Tag.Get("c"), ",") {
				check(fmt.Sprintf("offsetof(struct ibv_%s, %s)", name, member), field.Offset)
				check(fmt.Sprintf("sizeof(((struct ibv_%s *)0)->%s)", name, member), field.Type.Size())
			}
		}
	}
	for name, value := range map[string]any{
		"device_attr": DeviceAttr{}, "port_attr": PortAttr{}, "wc": Completion{}, "mr": Region{}, "ah_attr": Path{},
		"srq_attr": srqAttr{}, "srq_init_attr": srqInitAttr{}, "qp_init_attr": qpInitAttr{}, "qp_attr": QPAttr{},
		"sge": Span{}, "send_wr": Send{}, "recv_wr": receive{}, "async_event": Event{},
	} {
		members(name, value)
		if name != "port_attr" { // it grows, but not for the entry point that Dunlin calls
			check("sizeof(struct ibv_"+name+")", reflect.TypeOf(value).Size())
		}
	}
	for name, value := range map[string]any{"qp": QP{}, "comp_channel": Channel{}, "cq": CQ{}, "srq": SRQ{}, "context": context{}} {
		members(name, value)
	}
	for names, number := range map[string]any{
		"ACCESS_LOCAL_WRITE": LocalWrite, "ACCESS_REMOTE_WRITE": RemoteWrite, "ACCESS_REMOTE_READ": RemoteRead,
		"WR_RDMA_WRITE": OpWrite, "WR_RDMA_WRITE_WITH_IMM": OpWriteWithImmediate, "WR_SEND": OpSend,
		"WR_SEND_WITH_IMM": OpSendWithImmediate, "WR_RDMA_READ": OpRead,
		"WC_SUCCESS": Success, "WC_LOC_PROT_ERR": LocalProtection, "WC_WR_FLUSH_ERR": Flushed, "WC_REM_INV_REQ_ERR": RemoteInvalid,
		"WC_REM_ACCESS_ERR": RemoteAccess, "WC_REM_OP_ERR": RemoteOperation, "WC_RETRY_EXC_ERR": RetriesExceeded,
		"EVENT_CQ_ERR": CQError, "EVENT_QP_FATAL": QPFatal, "EVENT_QP_REQ_ERR": QPRequest, "EVENT_QP_ACCESS_ERR": QPAccess,
		"EVENT_DEVICE_FATAL": DeviceFatal, "EVENT_PORT_ACTIVE": PortActive, "EVENT_PORT_ERR": PortError, "EVENT_LID_CHANGE": LIDChange,
		"EVENT_PKEY_CHANGE": PKeyChange, "EVENT_SRQ_ERR": SRQError, "EVENT_SRQ_LIMIT_REACHED": SRQLow, "EVENT_GID_CHANGE": GIDChange,
		"SEND_SIGNALED": Signalled, "SEND_INLINE": Inline, "QPF_GRH_REQUIRED": NeedsGID, "MTU_256": 1, "MTU_4096": 5,
		"QPT_RC": kindRC, "QPT_UD": kindUD, "QPS_INIT": stateInit, "QPS_RTR": stateRTR, "QPS_RTS": stateRTS, "QPS_ERR": stateError,
		"SRQ_LIMIT": maskSRQLimit, "FORK_UNNEEDED": forkUnneeded,

		"QP_STATE QP_PKEY_INDEX QP_PORT QP_ACCESS_FLAGS":                                          maskInitRC,
		"QP_STATE QP_AV QP_PATH_MTU QP_DEST_QPN QP_RQ_PSN QP_MAX_DEST_RD_ATOMIC QP_MIN_RNR_TIMER": maskRTRRC,
		"QP_STATE QP_SQ_PSN QP_MAX_QP_RD_ATOMIC QP_RETRY_CNT QP_RNR_RETRY QP_TIMEOUT":             maskRTSRC,

		"QP_STATE QP_PKEY_INDEX QP_PORT QP_QKEY": maskInitUD, "QP_STATE": maskStateOnly, "QP_STATE QP_SQ_PSN": maskRTSUD,
	} {
		check("IBV_"+strings.ReplaceAll(names, " ", " | IBV_"), number)
	}
	compile := []string{"sh", "-c", "cc $(pkg-config --cflags libibverbs || echo install libibverbs-dev >&2) -fsyntax-only -x c -"}
	mpitest.Run(t, mpitest.Command{Args: compile, Stdin: strings.NewReader(source)}).RequireSuccess(t)
}
