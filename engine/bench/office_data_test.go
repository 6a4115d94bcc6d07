package bench

import (
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"

	"mcpdelta/engine/value"
)

// This file is what an office holds at the start. Nothing in it is random.

var (
	people = strings.Fields("Ana Bo Chen Dara Eli Femi Gus Hana Ivo Jun Kira Lev Mina Noor Omar Pia Quin Rosa Sven Tara")
	cities = strings.Fields("Lyon Porto Ghent Turin Malmo Graz Leeds")
	firms  = strings.Fields("Acme Initech Umbra")
	goods  = strings.Fields("kettle whisk skillet grater ladle trowel hose rake planter shears lamp stapler binder easel ruler tent flask compass stove lantern")
	topics = strings.Fields("expenses holidays onboarding security laptops travel hiring reviews meetings incidents")
)

func pick(list []string, n int) string { return list[n%len(list)] }

// paragraphs returns filler text of about 35 tokens a paragraph.
func paragraphs(topic string, count int) string {
	sentences := []string{
		"Our practice on %s is reviewed twice a year by the team that owns it. If a case is not covered here, ask your lead first and write down what was agreed.\n\n",
		"Requests about %s go through the usual form, and are answered within three working days. Keep the confirmation, since finance may ask for it at the end of the quarter.\n\n",
		"Newcomers often find %s confusing at first. The short version is to tell the people it affects early, and to prefer the simple option when two are open to you.\n\n",
	}
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, pick(sentences, i), topic)
	}
	return text.String()
}

func officeFiles() map[string]string {
	files := map[string]string{
		"imports/customers.csv": "Full name,E-mail,Town\n",
		"logs/api.log":          "",
	}
	for i, stage := range []string{"dev", "staging", "production"} {
		config := value.Of("host", stage+".acme.test", "port", 8081+i, "database", value.Of("pool", 5*(i+1), "timeoutSeconds", 30), "features", []string{"search", "export"})
		files["config/"+stage+".json"] = string(value.Pretty(config))
	}
	for i := range 30 {
		topic := pick(topics, i)
		text := "# " + topic + "\n\n" + paragraphs(topic, 2+i%3)
		if i%5 < 2 {
			text += "Questions go to support@acme.test.\n"
		}
		files[fmt.Sprintf("handbook/%s/%s.md", []string{"office", "remote", "field"}[i/10], topic)] = text
	}
	for i := range 16 {
		text := fmt.Sprintf("# Weekly meeting\nPresent: %s, %s\n\n%s", pick(people, i), pick(people, i+7), paragraphs(pick(topics, i), 2))
		if i%5 == 1 {
			text += "Decision: Helios moves to the next quarter.\n"
		}
		if i%4 == 0 {
			text += fmt.Sprintf("TODO: %s to check %s\n", pick(people, i), pick(topics, i))
		}
		files[fmt.Sprintf("notes/week-%02d.md", i+1)] = text
	}
	for i := range 15 {
		files[fmt.Sprintf("inbox/%s-%d.%s", pick(goods, i), 2020+i%6, pick([]string{"pdf", "png", "txt"}, i))] = strings.Repeat("scan\n", 10+i*7)
	}
	for i := range 25 {
		files["imports/customers.csv"] += fmt.Sprintf("%s Novak%d,novak%d@mail.test,%s\n", pick(people, i), i, i, pick(cities, i))
	}
	for i := range 120 {
		level := pick([]string{"INFO", "INFO", "WARN", "INFO", "ERROR", "INFO", "INFO"}, i)
		files["logs/api.log"] += fmt.Sprintf("2026-11-03T09:%02d:%02d %s /%s %dms\n", i/2, i%2*30, level, pick([]string{"cart", "search", "pay", "cart", "login"}, i/2), 20+i*13%400)
	}
	return files
}

const shopSchema = `CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, city TEXT, tier TEXT NOT NULL DEFAULT 'basic');
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL, price_cents INTEGER NOT NULL, stock INTEGER NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, placed_on TEXT NOT NULL, ship_to TEXT NOT NULL,
  status TEXT NOT NULL CHECK (status IN ('pending', 'shipped', 'delivered', 'cancelled')));
CREATE TABLE order_items (order_id INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE, product_id INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL, unit_cents INTEGER NOT NULL, PRIMARY KEY (order_id, product_id));
CREATE TABLE refunds (id INTEGER PRIMARY KEY, order_id INTEGER NOT NULL REFERENCES orders, amount_cents INTEGER NOT NULL, reason TEXT);
`

// shopSQL makes 60 customers, of whom the last 6 signed up twice, 20 products and 200 orders.
func shopSQL() string {
	var sql strings.Builder
	sql.WriteString(shopSchema + "BEGIN;\n")
	for i := range 60 {
		n := i % 54
		name := pick(people, n) + " " + []string{"Silva", "Berg", "Okafor"}[n/20]
		email := strings.ToLower(strings.ReplaceAll(name, " ", ".")) + "@mail.test"
		fmt.Fprintf(&sql, "INSERT INTO customers VALUES (%d, '%s', '%s', '%s', 'basic');\n", i+1, name, email, pick(cities, n))
	}
	for i, name := range goods {
		fmt.Fprintf(&sql, "INSERT INTO products VALUES (%d, '%s', '%s', %d, %d);\n", i+1, name, []string{"kitchen", "garden", "office", "camping"}[i/5], price(i), i*7%5*9)
	}
	for i := range 200 {
		status := pick([]string{"delivered", "shipped", "pending", "delivered", "delivered", "cancelled", "pending"}, i)
		fmt.Fprintf(&sql, "INSERT INTO orders VALUES (%d, %d, '2026-%02d-%02d', '%d Mill Road, %s', '%s');\n", 1001+i, i%60+1, i/20+1, i%20+1, i%60+1, pick(cities, i%60), status)
		for line := range 1 + i%3 {
			product := (i*3 + line*7) % len(goods)
			fmt.Fprintf(&sql, "INSERT INTO order_items VALUES (%d, %d, %d, %d);\n", 1001+i, product+1, 1+(i/7+line)%4, price(product))
		}
	}
	return sql.String() + "INSERT INTO refunds VALUES (1, 1006, 1200, 'damaged');\nCOMMIT;"
}

func price(product int) int { return 450 + (product+3)*730%4100 }

func entity(name, kind string, observations ...string) string {
	return value.Of("type", "entity", "name", name, "entityType", kind, "observations", append([]string{}, observations...)).String() + "\n"
}

func relation(from, kind, to string) string {
	return value.Of("type", "relation", "from", from, "to", to, "relationType", kind).String() + "\n"
}

func officeGraph() string {
	graph := entity("Falcon", "project", "Mobile app for Acme", "Paused in March") + entity("Helios", "project", "New checkout")
	for _, firm := range firms {
		graph += entity(firm, "company", "A customer since 2021")
	}
	for i, name := range people {
		graph += entity(name, "person", pick([]string{"Backend engineer", "Designer", "Account manager", "Data analyst"}, i),
			fmt.Sprintf("Lives in %s since %d", pick(cities, i), 2010+i%13), pick([]string{"Prefers morning meetings", "Prefers email"}, i))
		graph += relation(name, "works_at", pick(firms, i))
	}
	return graph + relation("Bo", "leads", "Falcon") + relation("Chen", "leads", "Helios")
}

// An issue is one of the forge's 24.
type issue struct {
	title, body, label string
	closed             bool
}

var forgeLabels = []string{"bug", "feature", "stale", "stock"}

func officeIssues() (issues []issue) {
	parts := strings.Fields("cart search export login invoice profile")
	for i := range 24 {
		part := pick(parts, i)
		issues = append(issues, []issue{
			{title: "Crash in " + part + " on a slow network", body: "It happens about once in ten tries. The console shows a timeout, and the page stays blank."},
			{title: "Add keyboard shortcuts to " + part, body: "Several customers asked for this on calls last month.", label: "feature"},
			{title: "Rethink the " + part + " layout", body: "An idea from last year's workshop. Nobody has picked it up.", label: "stale"},
			{title: "Wrong date format in " + part, body: "Dates show month first for every language.", label: "bug", closed: true},
			{title: "Document how " + part + " works", body: "The handbook has nothing on it yet."},
		}[i%5])
	}
	return issues
}

var cataloguePage = template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8"><title>Northwind wholesale</title>
<nav><a href="/catalogue">Catalogue</a> <a href="/">Contacts</a></nav>
<h1>Catalogue</h1><p>Page {{.Page}} of 4</p>
<table><tr><th>Item</th><th>Price</th><th>Delivery</th></tr>
{{range .Rows}}<tr>{{range .}}<td>{{.}}</td>{{end}}</tr>{{end}}</table>
{{if .Next}}<a href="/catalogue?page={{.Next}}">Next</a>{{end}}`))

// catalogue is a supplier's price list: 40 items on four pages.
func catalogue(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	page = min(max(page, 1), 4)
	var rows [][]string
	for i := page*10 - 10; i < page*10; i++ {
		cents := 300 + (i+5)*1370%4300
		rows = append(rows, []string{[]string{"Small ", "Large "}[i/20] + pick(goods, i), fmt.Sprintf("€%d.%02d", cents/100, cents%100), fmt.Sprint(2+i%5, " days")})
	}
	_ = cataloguePage.Execute(w, map[string]any{"Page": page, "Rows": rows, "Next": (page + 1) % 5})
}
