package script

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/program"
	"mcpdelta/shortcuts"
)

// This file reads a shortcut's program without running it.

// A surveyed is what came of a survey: its findings, or the program's own fault.
type surveyed struct {
	program.Survey
	fault error
}

// survey remembers its answer for each program and list of connectors.
func (s *Shelf) survey(code string) (program.Survey, error) {
	var outlines []program.Outline
	for _, conn := range s.Services.Pool.All() {
		outlines = append(outlines, program.Outline{Name: conn.Name(), Code: catalog.CodeName(conn.Name()), Unmet: true})
	}
	key := fmt.Sprint(outlines, code)
	if known, ok := s.surveys.Load(key); ok {
		return known.(surveyed).Survey, known.(surveyed).fault
	}
	found, err := s.Programs.Survey(context.Background(), code, outlines) // the runner's own limits bound it
	if fault, ok := errors.AsType[*program.Error](err); err == nil || ok && fault.Cause == nil {
		s.surveys.Store(key, surveyed{found, err})
	}
	return found, err
}

// compiles returns why a program can't be run at all, and the line of that if it is known.
func (s *Shelf) compiles(code string) (line int, err error) {
	_, err = s.survey(code)
	if fault, ok := errors.AsType[*program.Error](err); ok {
		return fault.Line, errors.New(fault.Message)
	}
	return 0, err
}

// Reach returns the connectors that a shortcut's program names, with those of the shortcuts
// that it calls. What its header says plays no part.
func (s *Shelf) Reach(set *shortcuts.Set, entry *shortcuts.Entry) (reach program.Survey) {
	for _, e := range append(set.Reached(entry.Code), entry) {
		found, _ := s.survey(e.Code) // one that does not compile reaches nothing
		reach.Names, reach.Computes = append(reach.Names, found.Names...), reach.Computes || found.Computes
	}
	slices.Sort(reach.Names)
	reach.Names = slices.Compact(reach.Names)
	return reach
}
