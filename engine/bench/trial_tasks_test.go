package bench

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"mcpdelta/engine/testkit"
)

// trials are tasks for models that have never seen the product, named by their round and number.
// A round is tried once, and the text that a model is given is not tuned on it. A model's reply must hold what a trial tells.
var trials = []task{
	{name: "d01", prompt: "Which file in $ROOT/inbox is the largest?", tells: []string{"ruler-2022"}},
	{name: "d02", prompt: "Move the notes in $ROOT/notes that still have a TODO into a new subfolder, open.", done: func(o *office) {
		for _, week := range []string{"01", "05", "09", "13"} {
			o.move("notes/week-"+week+".md", "notes/open/week-"+week+".md")
		}
	}},
	{name: "d03", prompt: "In $ROOT/config, raise the database timeout to 45 seconds for every stage but dev.", done: func(o *office) {
		o.replace("config/[sp]*.json", `"timeoutSeconds": 30`, `"timeoutSeconds": 45`)
	}},
	{
		name:   "d04",
		prompt: `Count the WARN lines of $ROOT/logs/api.log by endpoint. Write $ROOT/logs/warnings.txt with a line such as "/pay 3" for each endpoint that has any, in alphabetical order.`,
		done: func(o *office) {
			counts, text := map[string]int{}, ""
			for _, line := range holding(lines(o.read(o.path("logs/api.log"))), "WARN") {
				counts[strings.Fields(line)[2]]++
			}
			for _, endpoint := range slices.Sorted(maps.Keys(counts)) {
				text += fmt.Sprintln(endpoint, counts[endpoint])
			}
			o.write("logs/warnings.txt", text)
		},
	},
	{name: "d05", prompt: "In the shop's database, which two products have sold the most units, and how many, leaving out cancelled orders?", tells: []string{"stapler", "shears", "51"}},
	{
		name: "d06", prompt: "Garden products cost 10% more from today. Update their prices in the database; existing orders keep theirs.",
		done: inDatabase("UPDATE products SET price_cents = price_cents * 11 / 10 WHERE category = 'garden'"),
	},
	{
		name:   "d07",
		prompt: "The customer of order 1007 wants a lantern in place of the stove, in the same quantity and at today's price. If the order has not shipped yet, change it, and correct the stock of both.",
		done: inDatabase(`UPDATE order_items SET product_id = 20, unit_cents = (SELECT price_cents FROM products WHERE id = 20) WHERE order_id = 1007;
			UPDATE products SET stock = stock + 1 WHERE name = 'stove'; UPDATE products SET stock = stock - 1 WHERE name = 'lantern'`),
	},
	{
		name: "d08", prompt: "Delete the cancelled orders that were placed before April 2026, with their items, but keep any that has a refund.",
		done: inDatabase("DELETE FROM orders WHERE status = 'cancelled' AND placed_on < '2026-04' AND id NOT IN (SELECT order_id FROM refunds)"),
	},
	{name: "d09", prompt: "Which branches of $ROOT/app have work that main lacks, and what is the last commit of each called?", tells: []string{"Start on wishlist", "Start on coupons"}},
	{name: "d10", prompt: `In $ROOT/app, merge feature/coupons into main with the message "Merge coupons", then delete that branch. Leave my uncommitted work alone.`, done: func(o *office) {
		o.git("merge", "-m", "Merge coupons", "feature/coupons")
		o.git("branch", "-d", "feature/coupons")
	}},
	{
		name:   "d11",
		prompt: `Release 1.5.0 of $ROOT/app: update the version in its README, commit only that as "Release 1.5.0", and add the annotated tag v1.5.0 with the message "Version 1.5.0".`,
		done: func(o *office) {
			o.replace("app/README.md", "1.4.0", "1.5.0")
			o.git("commit", "-m", "Release 1.5.0", "README.md")
			o.git("tag", "-m", "Version 1.5.0", "v1.5.0")
		},
	},
	{name: "d12", prompt: "In $ROOT/app, throw away my uncommitted edit of cart.js, and nothing else. Also rename the wishlist branch to idea/wishlist.", done: func(o *office) {
		o.git("checkout", "src/cart.js")
		o.git("branch", "-m", "feature/wishlist", "idea/wishlist")
	}},
	{name: "d13", prompt: "Update your memory: Umbra has bought Initech. Initech's people now work at Umbra, and you can forget Initech.", done: func(o *office) {
		o.remember(func(line string) string {
			if strings.Contains(line, `"name":"Initech"`) {
				return ""
			}
			return strings.ReplaceAll(line, "Initech", "Umbra")
		})
	}},
	{name: "d14", prompt: "From your memory: which designers work at Umbra, and where do they live?", tells: []string{"Femi", "Graz", "Rosa", "Turin"}},
	{name: "d15", prompt: `In acme/shop on Gitea, create the label docs with the colour #0075ca, and put it on every open issue whose title starts with "Document".`, done: func(o *office) {
		o.rest(http.MethodPost, "/labels", "name", "docs", "color", "#0075ca")
		for _, number := range []int{5, 10, 15, 20} {
			o.onIssue(http.MethodPost, number, "/labels", "labels", []string{"docs"})
		}
	}},
	{name: "d16", prompt: `The date format bug in search is back. Reopen its issue in acme/shop, put "[regression] " before its title, and comment "Seen again in 1.4.0".`, done: func(o *office) {
		o.onIssue(http.MethodPatch, 14, "", "state", "open", "title", "[regression] Wrong date format in search")
		o.onIssue(http.MethodPost, 14, "/comments", "body", "Seen again in 1.4.0")
	}},
	{name: "d17", prompt: "We will do the stale issues of acme/shop about the cart and about search after all. Label those feature in place of stale.", done: func(o *office) {
		for _, number := range []int{8, 13} {
			o.onIssue(http.MethodPut, number, "/labels", "labels", []string{"feature"})
		}
	}},
	{
		name:   "d18",
		prompt: "Log in at $SITE as ana, password " + testkit.ContactsPassword + ", and add two contacts: Eli, eli@shop.test, in Sales, then Jun, jun@shop.test, in Support.",
		done: func(o *office) {
			o.addContact("Eli", "eli@shop.test", "Sales")
			o.addContact("Jun", "jun@shop.test", "Support")
		},
	},
	{
		name: "d19", prompt: "In the database, set the price of each kitchen product to that of its small version in the catalogue at $SITE/catalogue.",
		done: inDatabase("UPDATE products SET price_cents = CASE id WHEN 1 THEN 2850 WHEN 2 THEN 4220 WHEN 3 THEN 1290 WHEN 4 THEN 2660 ELSE 4030 END WHERE id <= 5"),
	},
	{
		name: "d20",
		prompt: "Export the camping products from the database to $ROOT/exports/camping.csv, with the header name,stock and in the order of their names. " +
			`Then add the observation "Stock exported" to the project Helios in your memory.`,
		done: func(o *office) {
			rows := o.db.Run("SELECT name || ',' || stock FROM products WHERE category = 'camping' ORDER BY name")
			o.write("exports/camping.csv", "name,stock\n"+rows+"\n")
			o.remember(func(line string) string { return observe(line, "Stock exported", "Helios") })
		},
	},
}
