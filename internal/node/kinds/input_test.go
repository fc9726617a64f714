package kinds_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/agent"
)

func TestInput(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	data, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), 3<<20))
	job := script("sha256sum")
	job.Input = bytes.NewReader(data)
	if got, want := outputOf(t, n, job), fmt.Sprintf("%x  -", sha256.Sum256(data)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	// Input without end does not keep a job that reads none of it.
	job = script("echo done")
	job.Input = rand.NewChaCha8([32]byte{})
	outputOf(t, n, job)
}

func TestTerminal(t *testing.T) {
	n := openNode(t, "local", node.Options{})
	resized := make(chan agent.Size, 1)
	resized <- agent.Size{Rows: 33, Columns: 99}
	job := script(`read -r line </dev/tty; until [ "$(stty size)" = "33 99" ]; do sleep 0.1; done; echo "got $line" >&2`)
	job.Input, job.Terminal = strings.NewReader("typox\x7f\r"), &agent.Terminal{Size: agent.Size{Rows: 24, Columns: 80}, Resized: resized}
	if got := outputOf(t, n, job); !strings.HasSuffix(got, "got typo") {
		t.Errorf("got %q", got)
	}
}
