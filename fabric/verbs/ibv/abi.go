package ibv

// These repeat the parts of <infiniband/verbs.h> that Dunlin uses, so that it builds without rdma-core.
// They have not moved since version 1.1 of the ABI. Each field's tag names its member in C, and a test
// compares them all with the installed header. Pointers are integers, since Go must not follow them.

// DeviceAttr is struct ibv_device_attr.
type DeviceAttr struct {
	_              [80]byte
	MaxRegion      uint64 `c:"max_mr_size"`
	_              [8]byte
	Vendor         uint32 `c:"vendor_id"`
	_              [12]byte
	MaxQueued      int32 `c:"max_qp_wr"`
	_              [16]byte
	MaxCompletions int32 `c:"max_cqe"`
	_              [8]byte
	MaxReadsIn     int32 `c:"max_qp_rd_atom"`
	_              [8]byte
	MaxReadsOut    int32 `c:"max_qp_init_rd_atom"`
	_              [56]byte
	MaxReceives    int32 `c:"max_srq_wr"`
	_              [8]byte
}

// PortAttr is struct ibv_port_attr.
type PortAttr struct {
	_          [8]byte
	MTU        uint32 `c:"active_mtu"` // 1 for 256 bytes, up to 5 for 4,096
	_          [8]byte
	MaxMessage uint32 `c:"max_msg_sz"`
	_          [10]byte
	LID        uint16 `c:"lid"`
	_          [11]byte
	Flags      uint8 `c:"flags"`
	_          [4]byte
}

// A Completion is struct ibv_wc. After a failure only ID, Status, VendorError and QP are valid.
type Completion struct {
	ID          uint64 `c:"wr_id"`
	Status      Status `c:"status"`
	_           uint32
	VendorError uint32 `c:"vendor_err"`
	Length      uint32 `c:"byte_len"`
	Immediate   uint32 `c:"imm_data"`
	QP          uint32 `c:"qp_num"`
	_           [16]byte
}

// A Region is struct ibv_mr.
type Region struct {
	_         [3]uintptr
	Length    uintptr `c:"length"`
	_         uint32
	LocalKey  uint32 `c:"lkey"`
	RemoteKey uint32 `c:"rkey"`
}

// A Path is struct ibv_ah_attr.
type Path struct {
	_            [0]uint64
	GID          [16]byte `c:"grh.dgid"`
	_            uint32
	OwnGIDIndex  uint8 `c:"grh.sgid_index"`
	HopLimit     uint8 `c:"grh.hop_limit"`
	TrafficClass uint8 `c:"grh.traffic_class"`
	_            uint8
	LID          uint16 `c:"dlid"`
	ServiceLevel uint8  `c:"sl"`
	_            [2]uint8
	Global       bool  `c:"is_global"`
	Port         uint8 `c:"port_num"`
}

type srqAttr struct {
	depth uint32 `c:"max_wr"`
	parts uint32 `c:"max_sge"`
	limit uint32 `c:"srq_limit"`
}

type srqInitAttr struct {
	_    uintptr
	attr srqAttr `c:"attr"`
}

type qpInitAttr struct {
	_            uintptr
	sendCQ       uintptr `c:"send_cq"`
	receiveCQ    uintptr `c:"recv_cq"`
	srq          uintptr `c:"srq"`
	sends        uint32  `c:"cap.max_send_wr"`
	receives     uint32  `c:"cap.max_recv_wr"`
	sendParts    uint32  `c:"cap.max_send_sge"`
	receiveParts uint32  `c:"cap.max_recv_sge"`
	inline       uint32  `c:"cap.max_inline_data"`
	kind         uint32  `c:"qp_type"`
	_            uint32
}

// QPAttr is struct ibv_qp_attr.
type QPAttr struct {
	state      uint32 `c:"qp_state"`
	_          uint32
	MTU        uint32 `c:"path_mtu"`
	_          uint32
	QKey       uint32 `c:"qkey"`
	ReceivePSN uint32 `c:"rq_psn"`
	SendPSN    uint32 `c:"sq_psn"`
	PeerQP     uint32 `c:"dest_qp_num"`
	Access     Access `c:"qp_access_flags"`
	_          [20]byte
	Path       Path `c:"ah_attr"`
	_          Path
	PKeyIndex  uint16 `c:"pkey_index"`
	_          [4]byte
	ReadsOut   uint8 `c:"max_rd_atomic"`
	ReadsIn    uint8 `c:"max_dest_rd_atomic"`
	RNRTimer   uint8 `c:"min_rnr_timer"`
	Port       uint8 `c:"port_num"`
	Timeout    uint8 `c:"timeout"`
	Retries    uint8 `c:"retry_cnt"`
	RNRRetries uint8 `c:"rnr_retry"`
	_          [6]byte
}

// A Span is struct ibv_sge.
type Span struct {
	Addr   uintptr `c:"addr"`
	Length uint32  `c:"length"`
	Key    uint32  `c:"lkey"`
}

// A Send is struct ibv_send_wr.
type Send struct {
	ID        uint64  `c:"wr_id"`
	next      uintptr `c:"next"`
	spans     uintptr `c:"sg_list"`
	spanCount int32   `c:"num_sge"`
	Opcode    Opcode  `c:"opcode"`
	Flags     uint32  `c:"send_flags"`
	Immediate uint32  `c:"imm_data"`
	Target    uintptr `c:"wr.rdma.remote_addr,wr.ud.ah"`
	TargetKey uint32  `c:"wr.rdma.rkey,wr.ud.remote_qpn"`
	QKey      uint32  `c:"wr.ud.remote_qkey"`
	_         [72]byte
}

type receive struct {
	id        uint64  `c:"wr_id"`
	next      uintptr `c:"next"`
	spans     uintptr `c:"sg_list"`
	spanCount int32   `c:"num_sge"`
}

// An Event is struct ibv_async_event.
type Event struct {
	element uintptr   `c:"element"`
	Kind    EventKind `c:"event_type"`
}

// The library makes the rest, so they leave out their last members.

// A QP is struct ibv_qp.
type QP struct {
	context uintptr `c:"context"`
	_       [44]byte
	Number  uint32 `c:"qp_num"`
}

// A Channel is struct ibv_comp_channel.
type Channel struct {
	_  uintptr
	FD int32 `c:"fd"`
}

// A CQ is struct ibv_cq.
type CQ struct {
	context uintptr `c:"context"`
}

// An SRQ is struct ibv_srq.
type SRQ struct {
	context uintptr `c:"context"`
}

// The header's inline functions call the driver through these pointers.
type context struct {
	_           [12]uintptr
	pollCQ      uintptr `c:"ops.poll_cq"`
	notifyCQ    uintptr `c:"ops.req_notify_cq"`
	_           [7]uintptr
	postShared  uintptr `c:"ops.post_srq_recv"`
	_           [4]uintptr
	postSend    uintptr `c:"ops.post_send"`
	postReceive uintptr `c:"ops.post_recv"`
	_           [44]byte
	eventFD     int32 `c:"async_fd"`
}

// Access is enum ibv_access_flags. The device may always read its own rank's regions.
type Access uint32

// The kinds of access.
const (
	LocalWrite Access = 1 << iota
	RemoteWrite
	RemoteRead
)

// An Opcode is enum ibv_wr_opcode.
type Opcode uint32

// The opcodes.
const (
	OpWrite Opcode = iota
	OpWriteWithImmediate
	OpSend
	OpSendWithImmediate
	OpRead
)

// A Status is enum ibv_wc_status.
type Status uint32

// The statuses that Dunlin tells apart.
const (
	Success         Status = 0
	LocalProtection Status = 4
	Flushed         Status = 5
	RemoteInvalid   Status = 9
	RemoteAccess    Status = 10
	RemoteOperation Status = 11
	RetriesExceeded Status = 12
)

// An EventKind is enum ibv_event_type.
type EventKind uint32

// The events that Dunlin acts on.
const (
	CQError     EventKind = 0
	QPFatal     EventKind = 1
	QPRequest   EventKind = 2
	QPAccess    EventKind = 3
	DeviceFatal EventKind = 8
	PortActive  EventKind = 9
	PortError   EventKind = 10
	LIDChange   EventKind = 11
	PKeyChange  EventKind = 12
	SRQError    EventKind = 14
	SRQLow      EventKind = 15
	GIDChange   EventKind = 18
)

// The flags of a Send, and of a port.
const (
	Signalled = 1 << 1
	Inline    = 1 << 3

	NeedsGID = 1
)

const (
	kindRC, kindUD                            = 2, 4
	stateInit, stateRTR, stateRTS, stateError = 1, 2, 3, 6
	maskSRQLimit                              = 2
	forkUnneeded                              = 2

	// The members of a QPAttr that ibv_modify_qp(3) requires on the way to each state.
	maskInitRC, maskRTRRC, maskRTSRC     = 0x39, 0x129181, 0x12e01
	maskInitUD, maskStateOnly, maskRTSUD = 0x71, 0x1, 0x10001
)
