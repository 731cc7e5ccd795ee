package settings

// The settings of InfiniBand and RoCE.
var (
	VerbsDevice = Text{"DUNLIN_VERBS_DEVICE", "the fastest active one",
		"The device, or device and port, for [verbs](fabrics.md#infiniband-and-roce): `mlx5_1` or `mlx4_0:2`. Of a list, each host takes the first that is active there."}
	VerbsGID = Text{"DUNLIN_VERBS_GID", "RoCE v2 over IPv4",
		"The port's address on RoCE: an index into its GID table, or a subnet such as `10.1.0.0/16`."}

	VerbsCredits = Setting{"DUNLIN_VERBS_CREDITS", 128, 4096,
		"Pieces of messages, of up to 8 KiB, that each peer may send over verbs before this rank takes any. At least 1."}
	VerbsRDMAKiB = Setting{"DUNLIN_VERBS_RDMA_KIB", 128, 1 << 20,
		"The size from which verbs registers the program's memory and moves it with no copy. Raise it if the adapter is slow to register."}
	VerbsChunkKiB = Setting{"DUNLIN_VERBS_CHUNK_KIB", 0, 1024,
		"The most data in one RDMA request. 0 is 1024, or 16 packets on Soft-RoCE, which gives up on a longer request that loses a few."}
	VerbsTimeout = Setting{"DUNLIN_VERBS_TIMEOUT", 18, 31,
		"The device waits 4.096 µs × 2 to this power for an acknowledgement, and gives up after 6 retries. 0 waits for ever."}
	VerbsServiceLevel = Setting{"DUNLIN_VERBS_SERVICE_LEVEL", 0, 15,
		"The InfiniBand service level."}
	VerbsTrafficClass = Setting{"DUNLIN_VERBS_TRAFFIC_CLASS", 0, 255,
		"The traffic class on RoCE, which is 4 times the DSCP. Use the one that the switches keep lossless."}
	VerbsPKeyIndex = Setting{"DUNLIN_VERBS_PKEY_INDEX", 0, 1<<16 - 1,
		"The InfiniBand partition, as an index into the port's table of keys."}
)
