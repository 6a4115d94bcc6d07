package demo

import (
	"slices"
	"strings"

	"mcpdelta/engine/value"
)

const (
	labString  = `{"type":"string"}`
	labStrings = `{"type":"array","items":{"type":"string"}}`
	labBoolean = `{"type":"boolean"}`
	labInteger = `{"type":"integer"}`
	labCount   = `{"type":"integer","minimum":0}`
)

func labEnum(words string) string {
	return value.Of("type", "string", "enum", strings.Fields(words)).String()
}

var folderTier = &tier{
	noun: "folder", path: "test_folder", list: "folders",
	about: "A test folder groups the test cases of one feature or one team.",
	keys:  []labKey{{"test", "test", "Name of the test folder."}},
	fields: []labField{
		{"description", labString, "What the folder's test cases have in common.", ""},
		{"isActive", labBoolean, "Whether its test cases are offered for campaigns.", true},
	},
}

var testcaseTier = &tier{
	noun: "testcase", path: "testcase", list: "testcases", below: []string{"properties", "steps"}, patched: true,
	about: "A testcase is one scenario, played against one application.",
	keys: []labKey{
		{"testFolder", "testFolderId", "Name of the test folder that holds the testcase."},
		{"testcase", "testcaseId", "Identifier of the testcase within its folder, such as DEMO-001."},
	},
	fields: []labField{
		{"description", labString, "One line that says what the testcase proves.", nil},
		{"application", labString, "Name of the application under test.", nil},
		{"status", labEnum("STANDBY IN_PROGRESS TO_BE_VALIDATED WORKING BROKEN"), "Where the testcase is in its life cycle.", "STANDBY"},
		{"priority", `{"type":"integer","minimum":1,"maximum":5}`, "1 is the most important.", value.Int(3)},
		{"countries", labStrings, "Two-letter codes of the countries in which it may run.", []any{}},
		{"labels", labStrings, "Labels by which campaigns select it.", []any{}},
		{"comment", labString, "Notes for those who maintain it.", ""},
		{"isActive", labBoolean, "An inactive testcase cannot be executed.", true},
	},
}

var propertyTier = &tier{
	noun: "property", path: "testcase_property", list: "properties", parent: testcaseTier,
	about: "A property is a named value, which actions and controls read as %property.NAME%.",
	keys:  []labKey{{"property", "property", "Name of the property, unique within the testcase."}},
	fields: []labField{
		{"type", labEnum("text getFromSql getFromJson getFromHtml getFromCookie getFromJS getFromDataLib"), "How the value is obtained when the testcase runs.", nil},
		{"value1", labString, "The text itself, or the query, path, locator or script that gives it.", ""},
		{"value2", labString, "Second input, for the types that need one: the database of a query, the attribute of a cookie.", ""},
		{"countries", labStrings, "The countries in which it applies; all of them when empty.", []any{}},
		{"nature", labEnum("STATIC RANDOM RANDOMNEW NOTINUSE"), "Which result is kept when there are several.", "STATIC"},
		{"description", labString, "What the property is for.", ""},
	},
}

var conditionFields = []labField{
	{"conditionOperator", labEnum("always never ifElementPresent ifElementNotPresent ifElementVisible ifElementNotVisible " +
		"ifPropertyExist ifStringEqual ifStringDifferent ifStringContains ifNumericEqual ifNumericGreater"),
		"It is skipped unless this condition holds.", "always"},
	{"conditionValue1", labString, "First operand of the condition: a locator, a property name or a value.", ""},
	{"conditionValue2", labString, "Second operand, for the conditions that compare two values.", ""},
}

var stepTier = &tier{
	noun: "step", path: "testcase_step", list: "steps", parent: testcaseTier, below: []string{"actions"}, ordered: true,
	about: "A step is a titled group of actions. It may run a library step of another testcase first.",
	keys:  []labKey{{"stepId", "stepId", "Identifier of the step within the testcase. It is not its position."}},
	fields: slices.Concat([]labField{
		{"description", labString, "Title of the step, as reports show it.", nil},
		{"use", labString, "The library step to run, as FOLDER/TESTCASE#STEPID; empty for none. See testlab_step_library_list.", ""},
		{"isLibraryStep", labBoolean, "Whether other testcases may use this step.", false},
		{"loop", labEnum("once whileConditionTrue untilConditionTrue"), "How many times the step runs.", "once"},
	}, conditionFields),
}

var timingFields = []labField{
	{"isFatal", labBoolean, "Whether a failure here ends the execution.", true},
	{"doScreenshotAfter", labBoolean, "Whether a screenshot is attached to the report afterwards.", false},
	{"waitBefore", labCount, "Milliseconds to pause before.", value.Int(0)},
	{"waitAfter", labCount, "Milliseconds to pause after.", value.Int(0)},
	{"description", labString, "A remark, shown in reports.", ""},
}

var actionTier = &tier{
	noun: "action", path: "testcase_step_action", list: "actions", parent: stepTier, below: []string{"controls"},
	ordered: true, movable: true, patched: true,
	about: "An action is one thing that the robot does to the application.",
	keys:  []labKey{{"actionId", "actionId", "Identifier of the action within its step. It is not its position."}},
	fields: slices.Concat([]labField{
		{"action", labEnum("openUrl click doubleClick type clearField select keypress scrollTo wait waitVanish " +
			"switchToWindow refreshPage executeJS callService calculateProperty doNothing"),
			"What to do. openUrl takes the address; click, doubleClick, clearField, scrollTo and waitVanish take a locator " +
				"such as id=login-btn or css=.total; type, select and keypress take a locator, then the text, option or key; " +
				"wait takes milliseconds or a locator; callService takes the name of a service.", nil},
		{"value1", labString, "First operand of the action: usually a locator or an address.", ""},
		{"value2", labString, "Second operand of the action, such as the text to type.", ""},
		{"value3", labString, "Third operand, which few actions use.", ""},
	}, conditionFields, timingFields),
}

var controlTier = &tier{
	noun: "control", path: "testcase_step_action_control", list: "controls", parent: actionTier,
	ordered: true, movable: true, patched: true,
	about: "A control is a check made right after its action.",
	keys:  []labKey{{"controlId", "controlId", "Identifier of the control within its action. It is not its position."}},
	fields: slices.Concat([]labField{
		{"control", labEnum("verifyElementPresent verifyElementNotPresent verifyElementVisible verifyElementNotVisible " +
			"verifyElementTextEqual verifyElementTextContains verifyTextInPage verifyTitle verifyUrl " +
			"verifyStringEqual verifyNumericEquals takeScreenshot"),
			"What to check. The verifyElement controls take a locator, then the expected text if they compare one; " +
				"verifyTextInPage, verifyTitle and verifyUrl take the expected text; the others compare two values.", nil},
		{"value1", labString, "First operand of the control: usually a locator.", ""},
		{"value2", labString, "Second operand of the control: usually the expected value.", ""},
		{"value3", labString, "Third operand, which few controls use.", ""},
	}, conditionFields, timingFields),
}

func (t *tier) updatable() []labField {
	if !t.ordered {
		return t.fields
	}
	return append(slices.Clone(t.fields), labField{"sort", labInteger, "Its rank among the " + t.list + ": the lowest runs first.", ""})
}

// addressing returns the arguments that address a record, all required.
func (t *tier) addressing() (args []labField) {
	for _, level := range t.lineage() {
		for _, k := range level.keys {
			schema := labString
			if level.ordered {
				schema = labInteger
			}
			args = append(args, labField{name: k.arg, schema: schema, about: k.about})
		}
	}
	return args
}

// labSchema returns the schema of an object with those fields. It states
// defaults in prose, as the platform that it imitates does.
func labSchema(fields ...labField) string {
	var properties, required []string
	for _, f := range fields {
		if f.initial == nil {
			required = append(required, f.name)
		} else if !value.Empty(f.initial) {
			f.about += " Defaults to " + value.Text(f.initial) + "."
		}
		schema := value.MustParse(f.schema).(*value.Object)
		schema.Set("description", f.about)
		properties = append(properties, `"`+f.name+`":`+schema.String())
	}
	return object(strings.Join(properties, ","), required...)
}

func (t *tier) tools() []tool {
	one := t.addressing()
	all, get, create := slices.Clone(one[:len(one)-1]), slices.Clone(one), slices.Concat(one, t.fields)
	placed, gone := "", ""
	if t.ordered {
		create, placed = slices.Concat(all, t.fields), " The server assigns its identifier and places it last."
	}
	if t == testcaseTier {
		get = append(get, labField{"withSteps", labBoolean, "Also return the steps, with their actions and controls.", false})
	}
	if len(t.below) > 0 {
		gone = " Its " + strings.Join(t.below, " and ") + " are deleted with it."
	}
	var changes []labField
	for _, f := range t.updatable() {
		f.initial = ""
		changes = append(changes, f)
	}
	if t.patched {
		changes = []labField{{name: "updates", schema: labSchema(changes...), about: "The fields to change, with their new values."}}
	}
	name := "testlab_" + t.path + "_"
	tools := []tool{
		{name + "list", "Lists " + t.list + ", with their count. " + t.about + " Use it to learn their identifiers.", labSchema(all...), false, t.runList},
		{name + "get", "Returns one " + t.noun + " with all its fields.", labSchema(get...), false, t.runGet},
		{name + "create", "Creates one " + t.noun + ". " + t.about + placed, labSchema(create...), true, t.runCreate},
		{name + "update", "Changes an existing " + t.noun + ". Fields that are left out keep their value.", labSchema(slices.Concat(one, changes)...), true, t.runUpdate},
		{name + "delete", "Deletes one " + t.noun + " for good." + gone, labSchema(one...), true, t.runDelete},
	}
	if t.ordered {
		order := labField{name: t.keys[0].arg + "s", schema: `{"type":"array","items":{"type":"integer"}}`, about: "Every identifier, once, in the wanted order."}
		tools = append(tools, tool{name + "reorder", "Sets the running order of the " + t.list + ". Identifiers and contents stay as they are. A partial list is refused.",
			labSchema(append(all, order)...), true, t.runReorder})
	}
	if t.movable {
		position := labField{name: "position", schema: `{"type":"integer","minimum":1}`, about: "Its new position; 1 is the first."}
		tools = append(tools, tool{name + "move", "Moves one " + t.noun + " to another position within its " + t.parent.noun + ". The others shift.",
			labSchema(append(one, position)...), true, t.runMove})
	}
	return tools
}
