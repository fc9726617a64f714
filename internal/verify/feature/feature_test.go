package feature

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mpiport/mpiport/internal/config/nodespec"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/node"
	"github.com/mpiport/mpiport/internal/node/kinds"
	"github.com/mpiport/mpiport/internal/result"
)

func TestOnlyAReportThatRanCanLackAFeature(t *testing.T) {
	n, err := kinds.Open(t.Context(), nodespec.MustParse("local"), node.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer n.Close()
	var pattern recipe.Pattern
	if err := pattern.UnmarshalText([]byte("has verbs")); err != nil {
		t.Fatal(err)
	}
	features := []recipe.Feature{{Name: "verbs", Report: []string{"info"}, Patterns: []recipe.Pattern{pattern}}}
	for _, c := range []struct {
		script  string
		mode    os.FileMode
		verdict result.Verdict
		detail  string
	}{
		{"echo has $FROM_MODULE; exit 1", 0o755, result.Pass, "has verbs"},
		{"echo has tcp", 0o755, result.Fail, "does not report it"},
		{"echo has verbs", 0o644, result.Skip, "denied"},
		{"echo libfab.so: cannot open shared object file; exit 127", 0o755, result.Skip, "libfab.so"},
	} {
		install := Install{Prefix: t.TempDir(), CallerEnv: []string{"FROM_MODULE=verbs"}}
		if err := os.WriteFile(filepath.Join(install.Prefix, "info"), []byte("#!/bin/sh\n"+c.script), c.mode); err != nil {
			t.Fatal(err)
		}
		got, findings, err := Check(t.Context(), features, install, n)
		if err != nil || got[0].Verdict != c.verdict || !strings.Contains(got[0].Detail, c.detail) || (findings != nil) != (c.verdict == result.Fail) {
			t.Errorf("%s: got %+v, %v, %v", c.script, got, findings, err)
		}
	}
}
