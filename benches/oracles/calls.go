// Prints each call in the module of the current directory, with the declaration that go/types binds
// it to: file, line, callee, target file and target line, tab-separated. The target is empty for a
// callee that is local, a field, built in or external, and "?" for an unresolved one.
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

type module struct {
	name        string
	fset        *token.FileSet
	stdImporter types.Importer
	packages    map[string]*types.Package
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Import loads a package of this module or of Go's stdlib. It never downloads modules.
func (m *module) Import(name string) (*types.Package, error) {
	if name != m.name && !strings.HasPrefix(name, m.name+"/") {
		if host, _, _ := strings.Cut(name, "/"); strings.Contains(host, ".") {
			return nil, fmt.Errorf("package %q is in an external module", name)
		}
		return m.stdImporter.Import(name)
	}
	if m.packages[name] == nil {
		pkg, err := build.ImportDir("."+strings.TrimPrefix(name, m.name), 0)
		if err != nil {
			return nil, err
		}
		m.packages[name], _ = m.typeCheck(name, pkg.Dir, pkg.GoFiles, nil)
	}
	return m.packages[name], nil
}

func (m *module) typeCheck(name, dir string, names []string, info *types.Info) (*types.Package, []*ast.File) {
	var files []*ast.File
	for _, file := range names {
		files = append(files, must(parser.ParseFile(m.fset, path.Join(dir, file), nil, 0)))
	}
	config := types.Config{Importer: m, Error: func(error) {}}
	checked, _ := config.Check(name, m.fset, files, info)
	return checked, files
}

func findCallee(function ast.Expr, info *types.Info) *ast.Ident {
	switch node := ast.Unparen(function).(type) {
	case *ast.Ident:
		return node
	case *ast.SelectorExpr:
		return node.Sel
	case *ast.IndexListExpr:
		return findCallee(node.X, info)
	case *ast.IndexExpr:
		if _, generic := info.TypeOf(node.X).(*types.Signature); generic {
			return findCallee(node.X, info)
		}
	}
	return nil
}

func (m *module) formatTarget(object types.Object) string {
	if object == nil {
		return "?\t"
	}
	_, function := object.(*types.Func)
	global := object.Pkg() != nil && object.Parent() == object.Pkg().Scope()
	position := m.fset.PositionFor(object.Pos(), false)
	if !(function || global) || !filepath.IsLocal(position.Filename) {
		return "\t"
	}
	return fmt.Sprintf("%s\t%d", position.Filename, position.Line)
}

func (m *module) printCalls(name, dir string, names []string) {
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}
	_, files := m.typeCheck(name, dir, names, info)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			if !ok || info.Types[call.Fun].IsType() {
				continue
			}
			if id := findCallee(call.Fun, info); id != nil {
				position := m.fset.PositionFor(id.Pos(), false)
				fmt.Printf("%s\t%d\t%s\t%s\n", position.Filename, position.Line, id.Name, m.formatTarget(info.Uses[id]))
			}
		}
	}
}

func main() {
	build.Default.CgoEnabled = false
	build.Default.GOOS, build.Default.GOARCH = "linux", "amd64"
	name := regexp.MustCompile(`(?m)^module\s+(\S+)`).FindSubmatch(must(os.ReadFile("go.mod")))[1]
	fset := token.NewFileSet()
	m := &module{string(name), fset, importer.ForCompiler(fset, "source", nil), map[string]*types.Package{}}
	must(0, fs.WalkDir(os.DirFS("."), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != "." && (strings.ContainsAny(entry.Name()[:1], "._") || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if pkg, err := build.ImportDir(dir, 0); err == nil {
			m.printCalls(path.Join(m.name, dir), dir, append(pkg.GoFiles, pkg.TestGoFiles...))
			m.printCalls(path.Join(m.name, dir)+"_test", dir, pkg.XTestGoFiles)
		}
		return nil
	}))
}
