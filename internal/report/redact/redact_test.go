package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func site() *Redactor {
	r := New()
	r.Add(User, "ada.l")
	r.Add(User, "root")
	r.Add(Host, "Login.hpc.example.org")
	r.Add(Host, "gpu-01")
	r.Add(Host, "gpu-010")
	r.Add(Other, "Project X")
	r.AddHome("/gpfs/people/lovelace/")
	r.AddHome("/root")
	return r
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"-I/gpfs/people/lovelace/inc /gpfs/people/lovelace2": "-I/HOME/inc /gpfs/people/lovelace2",
		"/root/.local --allow-run-as-root /rootfs":           "/HOME/.local --allow-run-as-root /rootfs",
		"ada.l@LOGIN.hpc.example.org: logins":                "user1@host1.domain1: logins",
		"/tmp/ompi.gpu-01.1000/pmix_gpu-010 \\ngpu-01":       "/tmp/ompi.host2.1000/pmix_host3 \\nhost2",
		"\x1b[1mgpu-01\x1b[0m ssh:gpu-[01-16] argv[0]":       "host2 ssh:hosts argv[0]",
		"for project x.": "for name1.",
		"https://me:pw@mirror/ ghp_0123456789abcdefABCDEF": "https://mirror/ [token]",

		// These name what no run has recorded.
		"[far07:012345] far07 is down":                        "[host4:012345] host4 is down",
		"hostname = builder\n[proxy:0:1@w3] x":                "hostname = host4\n[proxy:0:1@host5] x",
		"PATH=/bin:/nfs/home/bob/bin for bob":                 "PATH=/bin:/nfs/home/user2/bin for user2",
		"to 10.1.2.3:22, 127.0.0.1 and fe80::1:2, 4.1.4.0":    "to address1:22, 127.0.0.1 and address2, 4.1.4.0",
		"[mv9:mpi_rank_0] [g4:9912 :0] [ib7][[1,1],0]":        "[host4:mpi_rank_0] [host5:9912 :0] [host6][[1,1],0]",
		"= PID 1 RUNNING AT hy6\nrank 0 on node om5 exited":   "= PID 1 RUNNING AT host4\nrank 0 on node host5 exited",
		"srun: error: sl3: task 0; other.hpc.example.org":     "srun: error: host4: task 0; host5.domain1",
		"‘/home/gina/x’ file:///home/frank/x /home/results/a": "‘/home/user2/x’ file:///home/user3/x /home/results/a",
		"10.0.0.5-10.0.0.9 inet 9.12.3.4":                     "address1-address2 inet address3",
		"gpu-[0] = n[1]; [w.internal:00001] internal error":   "gpu-[0] = n[1]; [host4.domain2:00001] internal error",
		"mpi.c:12345: std::a::b 12:30:45":                     "mpi.c:12345: std::a::b 12:30:45",
	} {
		r := site()
		r.Learn(text)
		if got := r.Text(text); got != want {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func checkNoNameIsLeft(t interface{ Fatalf(string, ...any) }, before, after string) {
	r, text := site(), before+" gpu-01 ada.l /gpfs/people/lovelace/ "+after
	r.Learn(text)
	if got := strings.ToLower(r.Text(text)); strings.Contains(got, " gpu-01 ") || strings.Contains(got, " ada.l ") || strings.Contains(got, "/people/lovelace/") {
		t.Fatalf("%q became %q", text, got)
	}
}

func TestNoNameIsLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkNoNameIsLeft(t, rapid.String().Draw(t, "before"), rapid.String().Draw(t, "after"))
	})
}

func FuzzText(f *testing.F) {
	f.Add("[n1:00001] /home/", "10.0.0.1")
	f.Fuzz(func(t *testing.T, before, after string) { checkNoNameIsLeft(t, before, after) })
}
