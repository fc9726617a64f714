package launch

import (
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/base/fsutil"
	"github.com/mpiport/mpiport/internal/config/recipe"
)

// CopyFromRecipe writes one of the files that lie beside a recipe to path.
func CopyFromRecipe(r *recipe.Recipe, name, path string) error {
	text, err := r.ReadFile(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}

func copyAs(from, to string, mode os.FileMode) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := fsutil.CopyFile(from, to); err != nil {
		return err
	}
	return os.Chmod(to, mode)
}
