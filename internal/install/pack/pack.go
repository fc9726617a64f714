// Package pack makes tarballs: of given files, and of an install that works wherever it is unpacked.
package pack

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/install/userenv"
)

// envScriptName is the program in a package that prints its settings.
const envScriptName = "mpiport-env"

// Write packs the install of the settings into file, under the directory top. The file appears whole or not at all.
func Write(file, top string, settings userenv.Settings) error {
	script := File{envScriptName, []byte(envScript(settings)), 0o755}
	return writeTarball(file, func(archive *tar.Writer) error {
		return errors.Join(addDir(archive, settings.Prefix, top), script.add(archive, top, time.Now()))
	})
}

func addDir(archive *tar.Writer, dir, top string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		// An unpacked copy is its user's, and not mpiport's to replace.
		if err != nil || rel == fsutil.Marker {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		target, _ := os.Readlink(filepath.Join(dir, rel)) // most are no link
		header, err := tar.FileInfoHeader(info, target)
		if err != nil {
			return err
		}
		header.Name, header.Uid, header.Gid, header.Uname, header.Gname = path.Join(top, rel), 0, 0, "", ""
		if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
			return err
		}
		file, err := os.Open(filepath.Join(dir, rel))
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(archive, file)
		return err
	})
}

// envScript prints settings rather than making them, as a file that sh sources cannot find itself.
func envScript(s userenv.Settings) string {
	text := `#!/bin/sh
# Prints the settings for this install, wherever it is: eval "$(DIR/` + envScriptName + `)"
here=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd -P) || exit
say() { printf "export %s='%s'%s\n" "$1" "$(printf %s "$2" | sed "s/'/'\\\\''/g")" "$3"; }
`
	for _, v := range s.Variables {
		value, rest := shellescape.Quote(v.Value), ""
		if below, inside := strings.CutPrefix(v.Value, s.Prefix); inside {
			value = `"$here"` + strings.TrimPrefix(shellescape.Quote(below), "''")
		}
		if v.Name == "MANPATH" {
			value += ":"
		}
		if v.Prepend {
			rest = ` '"${` + v.Name + `:+:$` + v.Name + `}"'`
		}
		text += "say " + v.Name + " " + value + rest + "\n"
	}
	return text
}
