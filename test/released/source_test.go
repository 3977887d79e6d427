package released

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	module = "github.com/swell/swell/"
	// commandLimit leaves time to compile the module on a cold build cache.
	commandLimit = 4 * time.Minute
)

// output runs a program in the module's root folder.
func output(program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	var problems bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stderr, command.WaitDelay = "../..", &problems, time.Second
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w\n%s", program, args, err, &problems)
	}
	return text, nil
}

// sourcePackage is one of the module's packages, type-checked and without its tests.
type sourcePackage struct {
	*types.Package
	files []*ast.File
	info  *types.Info
}

// shortPath leaves out the module's path.
func shortPath(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) }

// importable reports whether p is one of ours that another module can import.
func importable(p *types.Package) bool {
	return p != nil && strings.HasPrefix(p.Path(), module) && p.Name() != "main" && !strings.Contains(p.Path()+"/", "/internal/")
}

// shipped reports whether p is part of the product, rather than of its tests and tools.
func (p sourcePackage) shipped() bool {
	return !strings.HasPrefix(p.Path(), module+"hack/") && !strings.HasPrefix(p.Path(), module+"test/")
}

// text returns the value of an expression that is a constant string.
func (p sourcePackage) text(e ast.Expr) (string, bool) {
	if value := p.info.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value), true
	}
	return "", false
}

func source(t *testing.T) []sourcePackage {
	t.Helper()
	packages, err := loadSource()
	check(t, err)
	return packages
}

// eachNode visits every node of type N in the product's source.
func eachNode[N ast.Node](t *testing.T, visit func(sourcePackage, N)) {
	t.Helper()
	for _, p := range source(t) {
		if !p.shipped() {
			continue
		}
		for _, file := range p.files {
			for node := range ast.Preorder(file) {
				if n, ok := node.(N); ok {
					visit(p, n)
				}
			}
		}
	}
}

// loadSource checks our packages from their source, against the compiler's export data for what they import.
var loadSource = sync.OnceValues(func() ([]sourcePackage, error) {
	listing, err := output("go", "list", "-deps", "-export", "-json=ImportPath,Dir,GoFiles,Export", "./...")
	if err != nil {
		return nil, err
	}
	positions, exports := token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	var packages []sourcePackage
	// The listing has each package after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var listed struct {
			ImportPath, Dir, Export string
			GoFiles                 []string
		}
		if err := decoder.Decode(&listed); err != nil {
			return nil, err
		}
		exports[listed.ImportPath] = listed.Export
		if !strings.HasPrefix(listed.ImportPath, module) || len(listed.GoFiles) == 0 {
			continue
		}
		p := sourcePackage{info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
		for _, name := range listed.GoFiles {
			file, err := parser.ParseFile(positions, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			p.files = append(p.files, file)
		}
		if p.Package, err = config.Check(listed.ImportPath, positions, p.files, p.info); err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
})
