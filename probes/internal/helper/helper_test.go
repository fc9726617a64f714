package helper

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"
)

func init() {
	Serve("test", func(order string) string {
		switch order {
		case "trap":
			_ = syscall.Kill(os.Getpid(), syscall.SIGILL)
		case "killed":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		case "environment":
			return os.Getenv("SECRET")
		}
		time.Sleep(time.Hour)
		return ""
	})
}

func TestATrapDiffersFromAKill(t *testing.T) {
	for order, trapped := range map[string]bool{"trap": true, "killed": false} {
		_, err := Call[string](t.Context(), "test", order)
		var died *Died
		if !errors.As(err, &died) || died.Trapped() != trapped {
			t.Errorf("%s: %v", order, err)
		}
	}
}

func TestAHelperThatHangsIsEnded(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	child, err := Start(ctx, "test", nil)
	go cancel() // before or during the question, to the same effect
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Ask("hang", new(string)); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	if err := syscall.Kill(child.PID(), 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("it is still there: %v", err)
	}
}

func TestAHelperDoesNotSeeTheCallersVariables(t *testing.T) {
	t.Setenv("SECRET", "token")
	if got, err := Call[string](t.Context(), "test", "environment"); got != "" || err != nil {
		t.Errorf("%q, %v", got, err)
	}
}
