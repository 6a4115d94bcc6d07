package document

import (
	"strings"
	"testing"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

func firstAction(obj *value.Object) *value.Object {
	return obj.List("steps")[1].(*value.Object).List("actions")[0].(*value.Object)
}

func looseLogin() *value.Object {
	obj := login()
	firstAction(obj).Delete("isFatal")
	firstAction(obj).List("controls")[0].(*value.Object).Set("conditionOperator", "always")
	obj.List("properties")[0].(*value.Object).Set("id", value.Int(4))
	return obj
}

func TestSchemasWithoutEnumsGiveTheSameText(t *testing.T) {
	c, base := looseKind(), looseLogin()
	if got := Render(c, loginID, base); got != loginText {
		t.Fatalf("got:\n%s", got)
	}
	if got := mustRead(t, c, loginText, base); !value.Equal(got, base) {
		t.Errorf("read back as %s", got)
	}
	testkit.Contains(t, Guide(c), "prop NAME = TYPE", `  ACTION "value1" "value2" [if CONDITION "value1"]`)

	edited := mustRead(t, c, strings.NewReplacer("prop email", "prop login", "click", "hover", " waitBefore=500", "").Replace(loginText), base)
	property, action := edited.List("properties")[0].(*value.Object), firstAction(edited)
	got := value.Literal([]any{property.Get("id"), property.Get("property"), action.Get("id"), action.Get("action"), action.Get("waitBefore")})
	if got != `[4, "login", 1, "hover", 0]` {
		t.Errorf("the edited lines hold %s", got)
	}
}

func TestAnyWordOpensALineButProseAndKeywords(t *testing.T) {
	for line, want := range map[string]string{
		"  rest unchanged": "then its values in double quotes",
		"  step: Leave":    "write it at the margin",
		"  ...":            "a document is whole",
		`stp: Leave`:       "did you mean step?",
	} {
		_, problems := read(looseKind(), loginText+line, looseLogin())
		testkit.Contains(t, problems, want)
	}
	for _, word := range []string{"step", "action", "testcase", "if", "two words", "5"} {
		obj := looseLogin()
		firstAction(obj).Set("action", word)
		if got := mustRead(t, looseKind(), Render(looseKind(), loginID, obj), looseLogin()); !value.Equal(got, obj) {
			t.Errorf("an action %q reads back as %s", word, firstAction(got))
		}
	}
}
