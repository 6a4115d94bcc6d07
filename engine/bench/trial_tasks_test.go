package bench

import (
	"slices"
	"strings"
	"time"

	"mcpdelta/engine/testkit"
	"mcpdelta/engine/value"
)

type doer = func(tool string, pairs ...any)

func testlab(documents bool, change func(state *value.Object, do doer)) setup {
	return demoState("testlab", []string{"--size", "4"}, documents, change)
}

// in returns the arguments that address something in a test case of the folder Shop.
func in(testcase any, more ...any) []any {
	return append([]any{"testFolder", "Shop", "testcase", testcase}, more...)
}

var (
	shop    = []string{"SHOP-001", "SHOP-002", "SHOP-003", "SHOP-004"}
	project = map[string]string{
		"README.md": "# Widget\nVersion 1.4.0\n", "docs/install.md": "Download Widget 1.4.0.\nTODO: Windows\n", "docs/faq.md": "Nothing yet.\n",
		"notes.txt": "1.4.0 was late\n", "people.csv": "name,role\nAna,dev\nBo,design\n",
	}
)

// trials are named by their round, then their number. A round is tried once, by models that have seen no other.
var trials = []trial{
	{"a01", "Ana is leaving. Give all her open tickets to bo, and comment \"Taken over from ana\" on each.", eachTicket(func(t *value.Object, do doer) {
		if t.Str("assignee") == "ana" && t.Str("status") == "open" {
			do("update_ticket", "id", t.Get("id"), "assignee", "bo")
			do("add_comment", "ticket", t.Get("id"), "body", "Taken over from ana")
		}
	})},
	{"a02", `Rename the label "customer" to "support" on every ticket, open or closed, keeping its place among the labels.`, eachTicket(func(t *value.Object, do doer) {
		if slices.Contains(t.List("labels"), "customer") {
			do("update_ticket", "id", t.Get("id"), "labels", []string{"bug", "support"})
		}
	})},
	{"a03", `Open a ticket "Audit the exports" with priority 1 for chen, then comment "See " followed by its id on T-4.`, eachTicket(func(t *value.Object, do doer) {
		if t.Str("id") == "T-4" {
			do("create_ticket", "title", "Audit the exports", "priority", 1, "assignee", "chen")
			do("add_comment", "ticket", "T-4", "body", "See T-16")
		}
	})},
	{"a04", `Delete every comment that mentions staging, but only on closed tickets. On T-1, change "staging" to "production" in its comment instead.`, eachTicket(func(t *value.Object, do doer) {
		for _, c := range objects(t, "comments") {
			if t.Str("status") == "closed" {
				do("delete_comment", "ticket", t.Get("id"), "id", c.Get("id"))
			} else if t.Str("id") == "T-1" {
				do("update_comment", "ticket", "T-1", "id", c.Get("id"), "body", strings.Replace(c.Str("body"), "staging", "production", 1))
			}
		}
	})},
	{"a05", "Which open tickets have at least one comment? Give me their ids.", asking(eachTicket(func(*value.Object, doer) {}), "T-1", "T-4", "T-7", "T-13")},
	{"a06", "Delete the closed tickets, take the due date off T-2, then email the digest to lead@shop.test.", eachTicket(func(t *value.Object, do doer) {
		if t.Str("status") == "closed" {
			do("delete_ticket", "id", t.Get("id"))
		} else if t.Str("id") == "T-2" {
			do("update_ticket", "id", "T-2", "due", nil)
			do("send_digest", "to", "lead@shop.test")
		}
	})},
	{"a07", `Remember a new person, Chen, with the one observation "Data analyst". Chen works at Acme, like the others do.`,
		graph("END", entity("Chen", "person", "Data analyst")+relation("Chen", "works_at", "Acme"))},
	{"a08", `Add the observation "Invited to the offsite" to everyone who works at Acme.`,
		graph(`meetings"`, `meetings","Invited to the offsite"`, `English"`, `English","Invited to the offsite"`)},
	{"a09", "The project Falcon is now called Heron. Rename it in memory, keeping what is known about it and who leads it.", graph("Falcon", "Heron")},
	{"a10", "What languages does whoever leads Falcon speak?", asking(graph(), "Swedish")},
	{"a11", "In $HERE, change the version 1.4.0 to 1.5.0 in every Markdown file, subfolders included. Leave other files alone.",
		files(project, map[string]string{"README.md": "# Widget\nVersion 1.5.0", "docs/install.md": "Download Widget 1.5.0.\nTODO: Windows"})},
	{"a12", `In $HERE, make a folder archive, move notes.txt into it, and add a last line "Moved to the archive" to that file.`,
		files(project, map[string]string{"notes.txt": "", "archive/notes.txt": "1.4.0 was late\nMoved to the archive"})},
	{"a13", "Write the ids of the closed tickets to $HERE/closed.txt, one a line, in the order the tracker lists them.",
		both(eachTicket(func(*value.Object, doer) {}), files(project, map[string]string{"closed.txt": "T-5\nT-10\nT-15"}))},
	{"a14", `In the test folder Shop, the button id=pay-now needs more time: make each click on it wait 3000 ms afterwards.`, testlab(false, func(_ *value.Object, do doer) {
		for i, id := range shop {
			do("testlab_testcase_step_action_update", in(id, "stepId", 3, "actionId", 3-i%2, "updates", value.Of("waitAfter", 3000))...)
		}
	})},
	{"a15", `In test case SHOP-002 of the folder Shop, add a first step "Accept cookies", with one action that clicks id=cookies.`, testlab(false, func(_ *value.Object, do doer) {
		do("testlab_testcase_step_create", in("SHOP-002", "description", "Accept cookies")...)
		do("testlab_testcase_step_action_create", in("SHOP-002", "stepId", 4, "action", "click", "value1", "id=cookies")...)
		do("testlab_testcase_step_reorder", in("SHOP-002", "stepIds", value.MustParse("[4,1,2,3]"))...)
	})},
	{"a16", `In the test folder Shop, the selector id=add-to-basket has become id=add-to-cart. Fix the tests.`, testlab(true, func(_ *value.Object, do doer) {
		for _, id := range shop {
			do("testlab_testcase_step_action_update", in(id, "stepId", 2, "actionId", 3, "updates", value.Of("value1", "id=add-to-cart"))...)
		}
	})},
	{"a17", `Mark the test case Shop/SHOP-003 as BROKEN, and after its click on id=pay-now add a last check that the page title is "Receipt".`, testlab(true, func(_ *value.Object, do doer) {
		do("testlab_testcase_update", in("SHOP-003", "updates", value.Of("status", "BROKEN"))...)
		do("testlab_testcase_step_action_control_create", in("SHOP-003", "stepId", 3, "actionId", 3, "control", "verifyTitle", "value1", "Receipt")...)
	})},
	{"a18", `In the repository acme/shop, close the issues labelled bug with the comment "Fixed in 3.0", and give the other open issues the label triage.`,
		issues(`closed "Crash on save" [bug] ["Fixed in 3.0"]`, `open "Add dark mode" [triage] []`, `closed "Crash on export" [bug] ["Fixed in 3.0"]`, `closed "Old idea" [] []`)},
	{"a19", `In the repository acme/shop, reopen the issue "Old idea", and open a new issue "Crash on print" with the label bug.`,
		issues(`open "Crash on save" [bug] []`, `open "Add dark mode" [] []`, `open "Crash on export" [bug] []`, `open "Old idea" [] []`, `open "Crash on print" [bug] []`)},
	{"a20", "Log in at $HERE as ana, password " + testkit.ContactsPassword + ", and add the contact Eve, eve@shop.test, in the Sales team.", site("Eve | eve@shop.test | Sales")},

	{"b01", "Make every open ticket of chen's priority 1, and add the label urgent to those.", eachTicket(func(t *value.Object, do doer) {
		if t.Str("assignee") == "chen" && t.Str("status") == "open" {
			do("update_ticket", "id", t.Get("id"), "priority", 1, "labels", append(t.List("labels"), "urgent"))
		}
	})},
	{"b02", "Push back the due date of each of bo's open tickets by a week.", eachTicket(func(t *value.Object, do doer) {
		if due, _ := time.Parse(time.DateOnly, t.Str("due")); t.Str("assignee") == "bo" && t.Str("status") == "open" {
			do("update_ticket", "id", t.Get("id"), "due", due.AddDate(0, 0, 7).Format(time.DateOnly))
		}
	})},
	{"b03", `T-7 duplicates T-1. Copy its comments to T-1, then close it with the comment "Duplicate of T-1".`, eachTicket(func(t *value.Object, do doer) {
		if t.Str("id") == "T-7" {
			do("add_comment", "ticket", "T-1", "body", objects(t, "comments")[0].Get("body"))
			do("update_ticket", "id", "T-7", "status", "closed")
			do("add_comment", "ticket", "T-7", "body", "Duplicate of T-1")
		}
	})},
	{"b04", `For each closed ticket, in order, open a new one titled "Verify " and its id, assigned to dara, with the one comment "Please check".`, eachTicket(func(t *value.Object, do doer) {
		if next := map[string]string{"T-5": "T-16", "T-10": "T-17", "T-15": "T-18"}[t.Str("id")]; next != "" {
			do("create_ticket", "title", "Verify "+t.Str("id"), "assignee", "dara")
			do("add_comment", "ticket", next, "body", "Please check")
		}
	})},
	{"b05", "Who is the ticket about Billing that loses unsaved input assigned to?", asking(eachTicket(func(*value.Object, doer) {}), "ana")},
	{"b06", `On each open ticket that has no comment yet, take off the label bug if it has it.`, eachTicket(func(t *value.Object, do doer) {
		if t.Str("status") == "open" && len(t.List("comments")) == 0 && len(t.List("labels")) > 0 {
			do("update_ticket", "id", t.Get("id"), "labels", t.List("labels")[1:])
		}
	})},
	{"b07", `Acme now has about 60 people. Replace what you knew about its size with "About 60 people".`, graph("About 40", "About 60")},
	{"b08", "Ana takes over Falcon from Bo: she leads it now, and he doesn't.", graph(`"from":"Bo","to":"Falcon"`, `"from":"Ana","to":"Falcon"`)},
	{"b09", "Forget everything about Bo.", graph(`{"type":"entity","name":"Bo"`, "gone", `{"type":"relation","from":"Bo"`, "gone")},
	{"b10", "Acme is recorded as a company; its type should be customer. Keep everything else as it is.", graph(`"company"`, `"customer"`)},
	{"b11", "In $HERE, remove every line that starts with TODO from the files in docs.", files(project, map[string]string{"docs/install.md": "Download Widget 1.4.0."})},
	{"b12", `In $HERE, add the row "Chen,data" to people.csv, and write a new file count.txt that holds only the number of people.`,
		files(project, map[string]string{"people.csv": "name,role\nAna,dev\nBo,design\nChen,data", "count.txt": "3"})},
	{"b13", `For each person in $HERE/people.csv, add to their entity in memory the observation "Role: " and their role.`,
		both(graph(`meetings"`, `meetings","Role: dev"`, `English"`, `English","Role: design"`), files(project, nil))},
	{"b14", `In the test folder Shop, remove every action that clicks id=accept-terms.`, testlab(false, func(_ *value.Object, do doer) {
		for _, id := range []string{"SHOP-001", "SHOP-003"} {
			do("testlab_testcase_step_action_delete", in(id, "stepId", 3, "actionId", 1)...)
		}
	})},
	{"b15", `Give test case SHOP-004 of the folder Shop a text property "coupon" with the value "WELCOME", and add the country DE to the test case.`, testlab(false, func(_ *value.Object, do doer) {
		do("testlab_testcase_property_create", in("SHOP-004", "property", "coupon", "type", "text", "value1", "WELCOME")...)
		do("testlab_testcase_update", in("SHOP-004", "updates", value.Of("countries", []string{"NL", "DE"}))...)
	})},
	{"b16", `In the test case Shop/SHOP-002, move the step "Fill the basket" before the login.`, testlab(true, func(_ *value.Object, do doer) {
		do("testlab_testcase_step_reorder", in("SHOP-002", "stepIds", value.MustParse("[2,1,3]"))...)
	})},
	{"b17", `Which test cases of the folder Shop check the footer?`, asking(testlab(true, func(*value.Object, doer) {}), "SHOP-001", "SHOP-004")},
	{"b18", `In the repository acme/shop, put "[crash] " before the title of each open issue about a crash, and swap its label bug for triage.`,
		issues(`open "[crash] Crash on save" [triage] []`, `open "Add dark mode" [] []`, `open "[crash] Crash on export" [triage] []`, `closed "Old idea" [] []`)},
	{"b19", `In the repository acme/shop, comment "Archived" on every closed issue, and close issue 2.`,
		issues(`open "Crash on save" [bug] []`, `closed "Add dark mode" [] []`, `open "Crash on export" [bug] []`, `closed "Old idea" [] ["Archived"]`)},
	{"b20", "At $HERE, sign in as ana with the password " + testkit.ContactsPassword + ". Add Finn and Gus to the contacts, with addresses like finn@shop.test; Gus is in Sales.",
		site("Finn | finn@shop.test | Support", "Gus | gus@shop.test | Sales")},

	{"c01", `Today is 2026-10-07. Raise each overdue open ticket by one step of priority, unless it is the most urgent already.`, eachTicket(func(t *value.Object, do doer) {
		if p := int(t.Get("priority").(value.Number).Float()); t.Str("status") == "open" && t.Str("due") < "2026-10-07" && p > 1 {
			do("update_ticket", "id", t.Get("id"), "priority", p-1)
		}
	})},
	{"c02", `Take the number in brackets, and the space before it, off the title of every ticket, closed ones too.`, eachTicket(func(t *value.Object, do doer) {
		title, _, _ := strings.Cut(t.Str("title"), " (#")
		do("update_ticket", "id", t.Get("id"), "title", title)
	})},
	{"c03", `Swap the assignees of T-2 and T-3, and leave T-8 with nobody assigned.`, eachTicket(func(t *value.Object, do doer) {
		if to, ok := map[string]any{"T-2": "chen", "T-3": "bo", "T-8": nil}[t.Str("id")]; ok {
			do("update_ticket", "id", t.Get("id"), "assignee", to)
		}
	})},
	{"c04", `Open a ticket "Timeouts" with the label epic. Then, on each open ticket whose title says that something times out, set the custom field parent to the new ticket's id.`,
		eachTicket(func(t *value.Object, do doer) {
			if t.Str("id") == "T-1" {
				do("create_ticket", "title", "Timeouts", "labels", []string{"epic"})
			}
			if strings.Contains(t.Str("title"), "times out") {
				do("update_ticket", "id", t.Get("id"), "custom", value.Of("parent", "T-16"))
			}
		})},
	{"c05", "Of the open tickets with the label customer, which one is due first? Give its title.", asking(eachTicket(func(*value.Object, doer) {}), "Billing is slow")},
	{"c06", `Move the comment of T-10 to T-14, so that T-10 no longer has it, and reopen T-10.`, eachTicket(func(t *value.Object, do doer) {
		if t.Str("id") == "T-10" {
			comment := objects(t, "comments")[0]
			do("add_comment", "ticket", "T-14", "body", comment.Get("body"))
			do("delete_comment", "ticket", "T-10", "id", comment.Get("id"))
			do("update_ticket", "id", "T-10", "status", "open")
		}
	})},
	{"c07", `Falcon is no longer paused: forget that it was. Ana contributes_to it now.`, graph(`,"Paused in March"`, "", "END", relation("Ana", "contributes_to", "Falcon"))},
	{"c08", `In memory, the relation works_at should be called employed_by everywhere.`, graph("works_at", "employed_by")},
	{"c09", `Add "Likes tea" to what you know of Ana and of Dara. If one of them is not in memory yet, add her as a person.`,
		graph(`meetings"`, `meetings","Likes tea"`, "END", entity("Dara", "person", "Likes tea"))},
	{"c10", "What does the company that Bo works at make?", asking(graph(), "kitchen tools")},
	{"c11", `In $HERE, append the text of docs/faq.md to README.md, then set docs/faq.md to the one line "See the README."`,
		files(project, map[string]string{"README.md": "# Widget\nVersion 1.4.0\nNothing yet.", "docs/faq.md": "See the README."})},
	{"c12", `Convert $HERE/people.csv to a new file people.json beside it: a JSON list of objects, on one line with no spaces.`,
		files(project, map[string]string{"people.json": `[{"name":"Ana","role":"dev"},{"name":"Bo","role":"design"}]`})},
	{"c13", `For each line in the files of $HERE/docs that starts with "TODO: ", open a ticket with the rest of that line as its title and the label docs.`,
		both(eachTicket(func(t *value.Object, do doer) {
			if t.Str("id") == "T-1" {
				do("create_ticket", "title", "Windows", "labels", []string{"docs"})
			}
		}), files(project, nil))},
	{"c14", `In the test case SHOP-001 of the folder Shop, make every check fatal, and rename the step "Pay by card" to "Pay".`, testlab(false, func(_ *value.Object, do doer) {
		do("testlab_testcase_step_action_control_update", in("SHOP-001", "stepId", 2, "actionId", 1, "controlId", 2, "updates", value.Of("isFatal", true))...)
		do("testlab_testcase_step_update", in("SHOP-001", "stepId", 3, "description", "Pay")...)
	})},
	{"c15", `In the test case SHOP-001 of the folder Shop, the payment method must be selected before the terms are accepted.`, testlab(false, func(_ *value.Object, do doer) {
		do("testlab_testcase_step_action_reorder", in("SHOP-001", "stepId", 3, "actionIds", value.MustParse("[2,1,3]"))...)
	})},
	{"c16", `In the test case Shop/SHOP-001, drop the check on the footer, and make the product a Toaster in its property only.`, testlab(true, func(_ *value.Object, do doer) {
		do("testlab_testcase_step_action_control_delete", in("SHOP-001", "stepId", 2, "actionId", 1, "controlId", 2)...)
		do("testlab_testcase_property_update", in("SHOP-001", "property", "product", "value1", "Toaster")...)
	})},
	{"c17", `Delete the test case Shop/SHOP-004, and give Shop/SHOP-001 the label smoke besides those it has.`, testlab(true, func(_ *value.Object, do doer) {
		do("testlab_testcase_delete", in("SHOP-004")...)
		do("testlab_testcase_update", in("SHOP-001", "updates", value.Of("labels", []string{"regression", "smoke"}))...)
	})},
	{"c18", `In the repository acme/shop, "Crash on export" duplicates "Crash on save". Close it with the comment "Duplicate of #" and the other's number, and take its labels off.`,
		issues(`open "Crash on save" [bug] []`, `open "Add dark mode" [] []`, `closed "Crash on export" [] ["Duplicate of #1"]`, `closed "Old idea" [] []`)},
	{"c19", `In the repository acme/shop, create a label feature, in any colour, and give it to each issue that has no label, open or closed.`,
		issues(`open "Crash on save" [bug] []`, `open "Add dark mode" [feature] []`, `open "Crash on export" [bug] []`, `closed "Old idea" [feature] []`)},
	{"c20", "Each person in memory should be a contact at $HERE, with an address like ana@shop.test, in the order that memory lists them. Log in as ana, password " + testkit.ContactsPassword + ".",
		both(graph(), site("Ana | ana@shop.test | Support", "Bo | bo@shop.test | Support"))},
}
