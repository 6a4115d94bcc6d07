package document

import (
	"strings"
	"testing"

	"mcpdelta/engine/catalog"
	"mcpdelta/engine/value"
)

func object(text string) *value.Object { return value.MustParse(text).(*value.Object) }

// kind builds a collection from its create's properties. The key is "id", given
// by the server, unless key names one of the properties.
func kind(name, key, properties string, required ...string) *catalog.Collection {
	schema := catalog.NewSchema(value.Of("type", "object", "properties", object(properties), "required", required))
	c := &catalog.Collection{Name: name, Field: name + "s", Key: []*catalog.Field{{Name: key, Schema: schema.Prop(key)}}, Create: &catalog.Op{}, Updates: []*catalog.Op{{}}}
	for _, prop := range schema.Props() {
		c.Fields = append(c.Fields, &catalog.Field{Name: prop, Schema: schema.Prop(prop)})
		c.Create.Args = append(c.Create.Args, catalog.Arg{From: catalog.FromField, Name: prop, Required: schema.Requires(prop), Schema: schema.Prop(prop)})
	}
	return c
}

func ticketKind() *catalog.Collection {
	c := kind("ticket", "id", `{"title":{"type":"string"},"status":{"enum":["open","closed"],"default":"open"},
		"labels":{"type":"array","items":{"type":"string"}},"body":{"type":"string"},"priority":{"type":["integer","null"]},"assignee":{"type":["string","null"]},"custom":{}}`, "title")
	comment := kind("comment", "id", `{"body":{"type":"string"},"isPinned":{"type":"boolean","default":false}}`, "body")
	comment.Lines = []*catalog.Collection{kind("reply", "id", `{"text":{"type":"string"}}`, "text")}
	comment.Lines[0].Field = "replies"
	c.Title, c.Lines = "title", []*catalog.Collection{comment}
	return c
}

// caseKind is a test case, three levels deep, with each way to place a value.
func caseKind() *catalog.Collection {
	const (
		text      = `{"type":"string"}`
		texts     = `{"type":"array","items":{"type":"string"}}`
		condition = `"conditionOperator":{"enum":["always","ifElementVisible"],"default":"always"},"conditionValue1":` + text + `,"conditionValue2":` + text
		rest      = `"value1":` + text + `,"value2":` + text + `,` + condition + `,"isFatal":{"type":"boolean","description":"Defaults to true."},
			"waitBefore":{"type":"integer","default":0},"description":` + text + `,"sort":{"type":"integer"},"any thing":{}`
	)
	c := kind("testcase", "testcase", `{"testcase":`+text+`,"description":`+text+`,"application":`+text+`,"status":{"enum":["STANDBY","WORKING"]},
		"priority":{"type":"integer"},"countries":`+texts+`,"labels":`+texts+`}`, "testcase", "description")
	property := kind("property", "property", `{"property":`+text+`,"type":{"enum":["text","getFromSql"]},"value1":`+text+`,"countries":`+texts+`}`, "property", "type")
	step := kind("step", "id", `{"description":`+text+`,"use":`+text+`,`+condition+`}`, "description")
	action := kind("action", "id", `{"action":{"enum":["click","type","wait"]},`+rest+`}`, "action")
	control := kind("control", "id", `{"control":{"enum":["verifyElementTextEqual","verifyTitle"]},`+rest+`}`, "control")
	c.Scope, c.Title, c.Lines = []*catalog.Field{{Name: "folder", Schema: c.Key[0].Schema}}, "description", []*catalog.Collection{property, step}
	property.Field, action.Sort, control.Sort = "properties", "sort", "sort"
	step.Lines, action.Lines = []*catalog.Collection{action}, []*catalog.Collection{control}
	return c
}

// looseKind is a test case whose schemas have no enum and no default, and whose properties have ids.
func looseKind() *catalog.Collection {
	const (
		text = `{"type":"string"}`
		rest = `"value1":` + text + `,"value2":` + text + `,"conditionOperator":` + text + `,"conditionValue1":` + text +
			`,"isFatal":{"type":"boolean"},"waitBefore":{"type":"integer"},"description":` + text
	)
	c := caseKind()
	property := kind("property", "id", `{"property":`+text+`,"type":`+text+`,"value1":`+text+`,"countries":{"type":"array","items":`+text+`}}`, "property", "type")
	step, action := c.Lines[1], kind("action", "id", `{"action":`+text+`,`+rest+`}`, "action")
	property.Field, action.Lines = "properties", []*catalog.Collection{kind("control", "id", `{"control":`+text+`,`+rest+`}`, "control")}
	c.Lines, step.Lines = []*catalog.Collection{step, property}, []*catalog.Collection{action}
	return c
}

const loginText = `testcase Folder/DEMO-001: Login with valid credentials
  application=DemoShop status=WORKING priority=1 countries=BE,FR labels=smoke
prop email = text "alice@demo.test" countries=FR
step use="Folder/LIB-001#2": Login as Alice
step: Check the welcome
  click "id=login-btn" if ifElementVisible "id=login-btn" waitBefore=500 // a comment
    verifyElementTextEqual "id=welcome" "Welcome Alice" fatal=no
`

var loginID = value.Of("folder", "Folder", "testcase", "DEMO-001")

func login() *value.Object {
	return object(`{"testcase":"DEMO-001","description":"Login with valid credentials","application":"DemoShop","status":"WORKING","priority":1,
		"countries":["BE","FR"],"labels":["smoke"],"author":"ana",
		"properties":[{"property":"email","type":"text","value1":"alice@demo.test","countries":["FR"]}],
		"steps":[{"id":1,"description":"Login as Alice","use":"Folder/LIB-001#2","conditionOperator":"always","actions":[]},
			{"id":2,"description":"Check the welcome","use":"","actions":[
				{"id":1,"sort":10,"action":"click","value1":"id=login-btn","value2":"","conditionOperator":"ifElementVisible","conditionValue1":"id=login-btn",
				"isFatal":true,"waitBefore":500,"description":"a comment","controls":[
					{"id":1,"control":"verifyElementTextEqual","value1":"id=welcome","value2":"Welcome Alice","isFatal":false,"waitBefore":0}]}]}]}`)
}

// read parses one document against base, and returns the problems as text.
func read(c *catalog.Collection, text string, base *value.Object) (Outcome, string) {
	var outcome Outcome
	docs, problems := Parse([]*catalog.Collection{c}, text)
	for _, doc := range docs {
		outcome = doc.Onto(base)
		problems = append(problems, outcome.Problems...)
	}
	var lines []string
	for _, problem := range problems {
		lines = append(lines, problem.Error())
	}
	return outcome, strings.Join(lines, "\n")
}

func mustRead(t testing.TB, c *catalog.Collection, text string, base *value.Object) *value.Object {
	t.Helper()
	outcome, problems := read(c, text, base)
	if problems != "" {
		t.Fatalf("%s\nin:\n%s", problems, text)
	}
	return outcome.Edited
}
