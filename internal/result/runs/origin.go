package runs

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/user"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/internal/base/architecture"
)

// New begins the record of a command.
func New(command []string) *Run {
	return &Run{Schema: Schema, Origin: Here(command), Cells: []*Cell{}, Nodes: []facts.Node{}}
}

// Here is the origin of a command that starts now. What cannot be found out stays empty.
func Here(command []string) Origin {
	now := time.Now().UTC()
	o := Origin{
		ID:      now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:5]),
		Command: append([]string{}, command...), Started: now, Mpiport: Version(), System: system(),
	}
	o.Host, _ = os.Hostname()
	o.Home, _ = os.UserHomeDir()
	// A static program does not see the users of LDAP, so the environment comes first.
	o.User = cmp.Or(os.Getenv("USER"), os.Getenv("LOGNAME"))
	if account, err := user.Current(); err == nil {
		o.User, o.Home = cmp.Or(o.User, account.Username), cmp.Or(o.Home, account.HomeDir)
	}
	return o
}

// Version is this mpiport's.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

var prettyName = regexp.MustCompile(`(?m)^PRETTY_NAME="?([^"\n]*)`)

func system() string {
	var uname unix.Utsname
	_ = unix.Uname(&uname)
	kernel := "Linux " + unix.ByteSliceToString(uname.Release[:]) + " " + architecture.OfThisMachine()
	release, _ := os.ReadFile("/etc/os-release")
	if name := prettyName.FindSubmatch(release); name != nil {
		return string(name[1]) + ", " + kernel
	}
	return kernel
}
