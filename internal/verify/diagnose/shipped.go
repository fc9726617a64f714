package diagnose

import (
	"io/fs"
	"sync"

	"github.com/mpiport/mpiport"
	"github.com/mpiport/mpiport/internal/base/tomlfile"
	"github.com/mpiport/mpiport/internal/config/recipe"
	"github.com/mpiport/mpiport/internal/config/rule"
)

var shipped = struct {
	sync.Mutex
	byRecipe map[*recipe.Recipe]*Rules
}{byRecipe: map[*recipe.Recipe]*Rules{}}

// Shipped is the embedded rules with one recipe's symptoms, for a caller that has no catalog.
func Shipped(r *recipe.Recipe) *Rules {
	shipped.Lock()
	defer shipped.Unlock()
	if shipped.byRecipe[r] == nil {
		shipped.byRecipe[r] = Compile(must(rule.Load(shippedDocuments(), []*recipe.Recipe{r})))
	}
	return shipped.byRecipe[r]
}

func shippedDocuments() (docs []*tomlfile.Document) {
	for _, name := range must(fs.Glob(mpiport.Data, "rules/*.toml")) {
		docs = append(docs, must(tomlfile.Parse(name, must(mpiport.Data.Open(name)))))
	}
	return docs
}

// must is for the embedded data, which the tests have loaded.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
