package e2e

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"mcpdelta/engine/demo"
	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func (s *script) addConnector(args []string) {
	name := args[0]
	var kind string
	var flags, settings []string
	for _, arg := range args[1:] {
		switch {
		case strings.HasPrefix(arg, "kind="):
			kind = strings.TrimPrefix(arg, "kind=")
		case strings.HasPrefix(arg, "-"):
			flags = append(flags, arg)
		default:
			settings = append(settings, arg)
		}
	}
	if kind = cmp.Or(kind, name); kind == "memory" {
		s.Setenv("MEMORY_FILE", s.home.Memory(name))
	} else {
		s.connectors[name] = s.home.Demo(name, kind, flags...)
	}
	s.home.Set(name, s.pairs(settings)...)
}

func (s *script) connector(name string) *testkit.Connector {
	if s.connectors[name] == nil {
		s.Fatalf("the script has added no built-in connector named %s", name)
	}
	return s.connectors[name]
}

// checkLog prints the lines of a call log that are new, and checks them against args[1].
func (s *script) checkLog(log string, lines, args []string) {
	key := log + " " + args[0]
	lines, s.checked[key] = lines[s.checked[key]:], len(lines)
	got := strings.Join(lines, "\n")
	s.print(got)
	if len(args) == 1 {
		return
	}
	if _, err := strconv.Atoi(args[1]); err == nil {
		s.wantCount("the number of "+log, len(lines), args[1])
	} else if want := strings.TrimSpace(s.ReadFile(args[1])); got != want {
		s.Fatalf("want the %s\n%s", log, want)
	}
}

func (s *script) printState(args []string) {
	var v any = s.connector(args[0]).State()
	if len(args) > 1 {
		var ok bool
		if v, ok = value.At(v, strings.Split(args[1], ".")...); !ok {
			s.Fatalf("nothing is at %s", args[1])
		}
	}
	s.print(string(value.Marshal(v)))
}

func (s *script) poke(args []string) {
	changes := value.Of(s.pairs(args[1:])...)
	var missed []string
	s.connector(args[0]).Edit(func(state *value.Object) {
		for path, v := range changes.All() {
			steps := strings.Split(path, ".")
			parent, _ := value.At(state, steps[:len(steps)-1]...)
			if object, ok := parent.(*value.Object); ok {
				object.Set(steps[len(steps)-1], v)
			} else {
				missed = append(missed, path)
			}
		}
	})
	if missed != nil {
		s.Fatalf("not a field of an object: %v", missed)
	}
}

func (s *script) fault(args []string) {
	if len(args) == 1 {
		s.connector(args[0]).Inject()
		return
	}
	fault := demo.Fault{Do: demo.Mishap(args[1])}
	decoder := json.NewDecoder(strings.NewReader(value.Of(s.pairs(args[2:])...).String()))
	decoder.DisallowUnknownFields()
	s.Check(decoder.Decode(&fault))
	s.connector(args[0]).Inject(fault)
}
