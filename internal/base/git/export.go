package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// Git's modes for what is not a plain file.
const (
	executableMode = "100755"
	linkMode       = "120000"
	submoduleMode  = "160000"
)

type treeEntry struct{ mode, object, name string }

// Export writes the commit's files, and its submodules', into dir. It only reads the repository.
// All files get one time, so that make does not find a generated one older than its input.
func (c Commit) Export(ctx context.Context, dir string) error {
	return c.export(ctx, dir, time.Now().Add(-time.Minute))
}

func (c Commit) export(ctx context.Context, dir string, mtime time.Time) error {
	listing, err := c.Repository.Output(ctx, "ls-tree", "-r", "-z", "--full-tree", c.ID)
	if err = errors.Join(err, os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	var files []treeEntry
	for line := range strings.FieldsFuncSeq(listing, func(r rune) bool { return r == 0 }) {
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head)
		if len(fields) != 3 || !filepath.IsLocal(name) {
			return fmt.Errorf("commit %s holds %q, which points outside its tree", c.ID, name)
		}
		entry := treeEntry{fields[0], fields[2], name}
		if entry.mode != submoduleMode {
			files = append(files, entry)
			continue
		}
		inner, err := c.submodule(ctx, entry)
		if err == nil {
			err = inner.export(ctx, filepath.Join(dir, name), mtime)
		}
		if err != nil {
			return err
		}
	}
	return c.writeFiles(ctx, dir, files, mtime)
}

// submodule finds a submodule's commit where the checkout has it, or keeps it from another branch. Nothing is downloaded.
func (c Commit) submodule(ctx context.Context, entry treeEntry) (Commit, error) {
	places := []string{filepath.Join(string(c.Repository), entry.name)}
	if kept, err := c.Repository.Output(ctx, "rev-parse", "--git-path", "modules/"+c.submoduleName(ctx, entry.name)); err == nil {
		if !filepath.IsAbs(kept) {
			kept = filepath.Join(string(c.Repository), kept)
		}
		places = append(places, kept)
	}
	for _, place := range places {
		if _, err := Repository(place).Output(ctx, "cat-file", "-e", entry.object+"^{commit}"); err == nil {
			return Commit{Repository(place), entry.object}, nil
		}
	}
	return Commit{}, fmt.Errorf("%s lacks commit %.12s of its submodule %s; run git submodule update --init --recursive there, at a revision that has it", c.Repository, entry.object, entry.name)
}

func (c Commit) submoduleName(ctx context.Context, dir string) string {
	settings, _ := c.Repository.Output(ctx, "config", "-z", "--list", "--blob", c.ID+":.gitmodules") // by default the name is the path
	for setting := range strings.SplitSeq(settings, "\x00") {
		if key, found := strings.CutSuffix(setting, ".path\n"+dir); found {
			return strings.TrimPrefix(key, "submodule.")
		}
	}
	return dir
}

func (c Commit) writeFiles(ctx context.Context, dir string, files []treeEntry, mtime time.Time) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var objects strings.Builder
	for _, file := range files {
		objects.WriteString(file.object + "\n")
	}
	cmd := c.Repository.Command("cat-file", "--batch").Cmd(ctx)
	cmd.Stdin = strings.NewReader(objects.String())
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	blobs := bufio.NewReaderSize(pipe, 1<<20)
	for _, file := range files {
		content, err := nextBlob(blobs)
		if err == nil {
			err = file.write(root, content, mtime)
		}
		if err != nil {
			return errors.Join(ctx.Err(), fmt.Errorf("cannot take %s from commit %.12s: %w", file.name, c.ID, err))
		}
	}
	return nil
}

func nextBlob(blobs *bufio.Reader) ([]byte, error) {
	header, err := blobs.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var (
		object string
		size   int
	)
	if _, err := fmt.Sscanf(header, "%s blob %d", &object, &size); err != nil {
		return nil, fmt.Errorf("git answers %q", strings.TrimSpace(header))
	}
	content := make([]byte, size+1) // a line end follows
	_, err = io.ReadFull(blobs, content)
	return content[:size], err
}

func (e treeEntry) write(root *os.Root, content []byte, mtime time.Time) error {
	if err := root.MkdirAll(path.Dir(e.name), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	switch e.mode {
	case linkMode:
		return root.Symlink(string(content), e.name)
	case executableMode:
		mode = 0o755
	}
	if err := root.WriteFile(e.name, content, mode); err != nil {
		return err
	}
	return root.Chtimes(e.name, time.Time{}, mtime)
}
