package port

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A socket is "device/port|node type|link layer|state|rate", and then "|GID type" for each entry of its table.
func sysfs(sockets ...string) fstest.MapFS {
	files := fstest.MapFS{}
	write := func(name, text string) { files[name] = &fstest.MapFile{Data: []byte(text + "\n")} }
	for _, socket := range sockets {
		fields := strings.Split(socket, "|")
		device, _, _ := strings.Cut(fields[0], "/")
		folder := strings.Replace(fields[0], "/", "/ports/", 1)
		write(device+"/node_type", fields[1])
		write(folder+"/link_layer", fields[2])
		write(folder+"/state", fields[3])
		write(folder+"/rate", fields[4]+" Gb/sec (4X)")
		for index, entry := range fields[5:] {
			gid, kind, _ := strings.Cut(entry, " ")
			write(fmt.Sprintf("%s/gids/%d", folder, index), gid)
			write(fmt.Sprintf("%s/gid_attrs/types/%d", folder, index), kind)
		}
	}
	return files
}

const (
	slow     = "mlx4_0/2|1: CA|InfiniBand|4: ACTIVE|56|fe80:0000:0000:0000:0002:c903:0001:0002"
	fast     = "mlx5_1/1|1: CA|InfiniBand|4: ACTIVE|100|fe80:0000:0000:0000:0002:c903:0001:0003"
	down     = "mlx4_0/1|1: CA|InfiniBand|1: DOWN|10|fe80::"
	unrouted = "mlx5_2/1|1: CA|InfiniBand|2: INIT|200|fe80::1"
	iwarp    = "cxgb4_0/1|4: RNIC|Ethernet|4: ACTIVE|100|7:4300::1"
	bare     = "mlx5_0/1|1: CA|Ethernet|4: ACTIVE|200|fe80::1 IB/RoCE v1|fe80::1 RoCE v2"
	set      = "mlx5_3/1|1: CA|Ethernet|4: ACTIVE|25|fe80::3 RoCE v2|::ffff:0a00:0003 RoCE v2"
	roce     = bare + "|:: |2001:db8::1 RoCE v2|::ffff:0a00:0001 IB/RoCE v1|::ffff:0a00:0001 RoCE v2|::ffff:0a01:0001 RoCE v2"
)

func TestFind(t *testing.T) {
	for _, test := range []struct {
		sockets           []string
		device, gid, want string
	}{
		{[]string{roce, down, slow, fast, unrouted}, "", "", "mlx5_1:1 (InfiniBand, 100 Gb/s)"},
		{[]string{down, slow, fast}, "mlx9, mlx4_0,mlx5_1", "", "mlx4_0:2 (InfiniBand, 56 Gb/s)"},
		{[]string{down, slow}, "mlx4_0:1", "", "mlx4_0:1 is down"},
		{[]string{down, unrouted}, "", "", "mlx5_2:1 is waiting for a subnet manager, mlx4_0:1 is down"},
		{[]string{slow, fast}, "mlx5", "", `DUNLIN_VERBS_DEVICE="mlx5": this host has only [mlx5_1:1 mlx4_0:2]`},
		{[]string{iwarp}, "", "", "this host has no such device"},
		{[]string{roce, iwarp}, "", "", "mlx5_0:1 (RoCE, GID 5, 10.0.0.1)"},
		{[]string{bare}, "", "", "mlx5_0:1 (RoCE, GID 1, fe80::1)"},
		{[]string{bare, set}, "", "", "mlx5_3:1 (RoCE, GID 1, 10.0.0.3)"},
		{[]string{bare + "|2001:db8::1 RoCE v2", set}, "", "", "mlx5_0:1 (RoCE, GID 2, 2001:db8::1)"},
		{[]string{bare, set}, "mlx5_0,mlx5_3", "", "mlx5_0:1 (RoCE, GID 1, fe80::1)"},
		{[]string{roce}, "", "10.1.0.0/16", "mlx5_0:1 (RoCE, GID 6, 10.1.0.1)"},
		{[]string{roce}, "", "2001:db8::/32", "mlx5_0:1 (RoCE, GID 3, 2001:db8::1)"},
		{[]string{roce}, "", "4", "mlx5_0:1 (RoCE, GID 4, 10.0.0.1)"},
		{[]string{roce}, "", "2", "mlx5_0:1 has no GID that matches DUNLIN_VERBS_GID=2"},
		{[]string{roce}, "", "256", `DUNLIN_VERBS_GID="256": it must be an index from 0 to 255, or a subnet`},
	} {
		p, err := Find(sysfs(test.sockets...), environment(test.device, test.gid))
		if err != nil {
			assert.EqualError(t, err, test.want)
		} else {
			assert.Equal(t, test.want, p.Describe())
		}
	}
}

func TestSegments(t *testing.T) {
	segment := func(socket, gid string) string {
		p, err := Find(sysfs(socket), environment("", gid))
		require.NoError(t, err)
		return p.Segment()
	}
	assert.Equal(t, segment(slow, ""), segment(fast, ""))
	assert.Equal(t, segment(roce, ""), segment(set, ""))
	apart := map[string]bool{segment(fast, ""): true, segment(strings.Replace(fast, "fe80", "fec0", 1), ""): true}
	for _, index := range []string{"0", "1", "3", "4", "5"} {
		apart[segment(roce, index)] = true
	}
	assert.Len(t, apart, 7)
}

func environment(device, gid string) func(string) string {
	return func(name string) string {
		return map[string]string{"DUNLIN_VERBS_DEVICE": device, "DUNLIN_VERBS_GID": gid}[name]
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("mlx5_0:1,mlx4_0", "10.0.0.0/8")
	devices := sysfs(roce, down, slow)
	f.Fuzz(func(t *testing.T, device, gid string) {
		if p, err := Find(devices, environment(device, gid)); err == nil {
			require.Equal(t, "ACTIVE", p.state)
			require.True(t, p.GID.IsValid())
		}
	})
}
