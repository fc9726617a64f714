package matrix

import (
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/platform"
	"github.com/mpiport/mpiport/internal/node/kinds/slurm"
)

func TestChoosePartition(t *testing.T) {
	partitions := []slurm.Partition{
		{Name: "all", Archs: []string{"aarch64", "x86_64"}}, {Name: "new"},
		{Name: "gpu", Archs: []string{"x86_64"}}, {Name: "batch", Default: true, Archs: []string{"x86_64"}},
		{Name: "arm", Archs: []string{"aarch64"}},
		{Name: "p9", Archs: []string{"ppc64le"}}, {Name: "p10", Archs: []string{"ppc64le"}},
	}
	own := platform.Platform{Arch: "aarch64", Slurm: platform.Slurm{Partition: "juno"}}
	for _, c := range []struct {
		platform    platform.Platform
		named, want string
	}{
		{platform.Platform{Arch: "x86_64"}, "", "batch"},
		{platform.Platform{Arch: "aarch64"}, "", "arm"},
		{platform.Platform{Arch: "i686", RunsOn: []string{"x86_64"}}, "", "batch"},
		{platform.Platform{Arch: "ppc64le"}, "", "the partitions p9, p10 all suit"},
		{platform.Platform{Arch: "s390x"}, "", "no partition that is up"},
		{own, "", "juno"},
		{own, "debug", "debug"},
	} {
		if got, err := choosePartition(&c.platform, c.named, partitions); got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %s", c.platform.Arch, got, err, c.want)
		}
	}
}
