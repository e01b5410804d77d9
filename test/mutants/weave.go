package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// chooser is the environment variable that switches one fault on. With all faults in one build,
// each costs a run of its test, and no compile or link.
const chooser = "CHANGEOVER_FAULT"

// switches is added to each package that has a fault.
const switches = `package %s

import "os"

var chosenFault = os.Getenv(%q)

func faultyOrSound[T any](name string, faulty, sound T) T {
	if name == chosenFault {
		return faulty
	}
	return sound
}
`

// weaveAll returns the text of each file that the faults change or add, by its path.
func weaveAll(root string, faults []fault) (map[string]string, error) {
	byFile := map[string][]fault{}
	for _, f := range faults {
		byFile[f.file] = append(byFile[f.file], f)
	}
	files := map[string]string{}
	var failures []error
	for _, path := range slices.Sorted(maps.Keys(byFile)) {
		source, err := os.ReadFile(filepath.Join(root, path))
		if err == nil {
			files[path], err = weave(path, string(source), byFile[path])
		}
		dir := filepath.Dir(path)
		files[filepath.Join(dir, "fault_switches.go")] = fmt.Sprintf(switches, filepath.Base(dir), chooser)
		failures = append(failures, err)
	}
	return files, errors.Join(failures...)
}

// weave puts a faulty copy beside each function body or variable's value that has a fault:
//
//	func f() int { if chosenFault == "a name" { return func() int { FAULTY }() }; SOUND }
//	var v = faultyOrSound("a name", FAULTY, SOUND)
func weave(path, source string, faults []fault) (string, error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, source, parser.SkipObjectResolution)
	if err != nil {
		return "", err
	}
	offset := positions.File(file.Pos()).Offset
	textOf := func(n ast.Node) string { return source[offset(n.Pos()):offset(n.End())] }
	inserts := map[token.Pos]string{}
	var failures []error
	for _, f := range faults {
		removed := strings.Join(f.removed, "\n")
		if n := strings.Count(source, removed); n != 1 {
			failures = append(failures, fmt.Errorf("%s: %s holds %q %d times; bring the fault up to date so that it is once", f.name, path, removed, n))
			continue
		}
		site, function := findSite(file, func(n ast.Node) bool { return strings.Contains(textOf(n), removed) })
		if site == nil {
			failures = append(failures, fmt.Errorf("%s: %q is outside any function's body or variable's value; change the code that uses it", f.name, removed))
			continue
		}
		// The line directives make the compiler name the fault whose code is wrong.
		line := positions.Position(site.Pos()).Line
		faulty := fmt.Sprintf("/*line %s:%d*/%s/*line %s:%d*/",
			f.name, line, strings.Replace(textOf(site), removed, strings.Join(f.added, "\n"), 1), filepath.Base(path), line)
		switch {
		case function == nil:
			inserts[site.Pos()] += fmt.Sprintf("faultyOrSound(%q, %s, ", f.name, faulty)
			inserts[site.End()] += ")"
		case function.Results == nil:
			inserts[site.Pos()+1] += fmt.Sprintf("if chosenFault == %q { func() %s(); return };", f.name, faulty)
		default:
			inserts[site.Pos()+1] += fmt.Sprintf("if chosenFault == %q { return func() %s %s() };", f.name, textOf(function.Results), faulty)
		}
	}
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(inserts))) {
		source = source[:offset(at)] + inserts[at] + source[offset(at):]
	}
	return source, errors.Join(failures...)
}

// findSite returns the wanted function body with its function's type, or the wanted value of a variable, or nil.
func findSite(file *ast.File, wanted func(ast.Node) bool) (ast.Node, *ast.FuncType) {
	for _, declaration := range file.Decls {
		if function, is := declaration.(*ast.FuncDecl); is && wanted(function.Body) {
			return function.Body, function.Type
		}
		if variables, is := declaration.(*ast.GenDecl); is && variables.Tok == token.VAR {
			for _, spec := range variables.Specs {
				if values := spec.(*ast.ValueSpec).Values; len(values) == 1 && wanted(values[0]) {
					return values[0], nil
				}
			}
		}
	}
	return nil, nil
}
