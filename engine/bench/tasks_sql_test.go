package bench

const (
	schemaSQL = "SELECT sql FROM sqlite_master"
	bestSQL   = `SELECT c.name, SUM(i.quantity * i.unit_cents) AS cents FROM customers c JOIN orders o ON o.customer_id = c.id
JOIN order_items i ON i.order_id = o.id WHERE o.status = 'delivered' GROUP BY c.id ORDER BY cents DESC LIMIT 3`
	ownerSQL  = "SELECT o.status, c.email FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 1003"
	cancelSQL = `UPDATE orders SET status = 'cancelled' WHERE id = 1003;
UPDATE products SET stock = stock + i.quantity FROM order_items i WHERE i.product_id = products.id AND i.order_id = 1003;
INSERT INTO refunds (order_id, amount_cents, reason) SELECT 1003, SUM(quantity * unit_cents), 'no longer needed' FROM order_items WHERE order_id = 1003`
	moveSQL = `UPDATE customers SET city = 'Oslo' WHERE email = 'gus.silva@mail.test';
UPDATE orders SET ship_to = '4 Fjord Lane, Oslo' WHERE status = 'pending' AND customer_id IN (SELECT id FROM customers WHERE email = 'gus.silva@mail.test')`
	mergeSQL = `UPDATE orders SET customer_id = (SELECT MIN(b.id) FROM customers a JOIN customers b ON b.email = a.email WHERE a.id = orders.customer_id)
WHERE customer_id NOT IN (SELECT MIN(id) FROM customers GROUP BY email);
DELETE FROM customers WHERE id NOT IN (SELECT MIN(id) FROM customers GROUP BY email)`
)

func runSQL(sql string) call { return use("db__execute_sql", "sql", sql) }

// inTurns sends each statement in a turn of its own.
func inTurns(statements ...string) func(c *chat) {
	return func(c *chat) {
		for _, sql := range statements {
			c.turn(runSQL(sql))
		}
	}
}

func inDatabase(sql string) func(o *office) { return func(o *office) { o.db.Run(sql + ";") } }

func peerSQL(sql string) string { return "peer.db_execute_sql({ sql: `" + sql + "` })" }

var peerSchema = "return " + peerSQL(schemaSQL)

var sqlTasks = []task{{
	name: "count rows", oneStep: true,
	prompt: "How many rows does the table orders have?", reply: "It has 200.", tells: []string{"200"},
	direct: inTurns("SELECT COUNT(*) FROM orders"),
	words:  "execute sql",
	peer:   []string{"return " + peerSQL("SELECT COUNT(*) FROM orders")},
}, {
	name:   "best customers",
	prompt: "In the shop's database, which three customers have spent the most on delivered orders?",
	reply:  "Sven Berg, Noor Silva and Pia Berg.", tells: []string{"Sven Berg", "Noor Silva", "Pia Berg"},
	direct: inTurns(schemaSQL, bestSQL),
	words:  "execute sql",
	peer:   []string{peerSchema, "return " + peerSQL(bestSQL) + ".data.statements[0].rows"},
}, {
	name: "cancel an order",
	prompt: "chen.silva@mail.test asks to cancel order 1003. Only if it is that customer's and still pending: mark it cancelled, " +
		`put its items back in stock, and record a refund of its full amount with the reason "no longer needed".`,
	reply:  "Done: order 1003 is cancelled and refunded, and its items are back in stock.",
	done:   inDatabase(cancelSQL),
	direct: inTurns(schemaSQL, ownerSQL, cancelSQL),
	words:  "execute sql",
	peer: []string{peerSchema, "const [o] = " + peerSQL(ownerSQL) + `.data.statements[0].rows;
if (o?.status !== "pending" || o.email !== "chen.silva@mail.test") return o;
return ` + peerSQL(cancelSQL) + ".success"},
}, {
	name:   "a customer moves",
	prompt: `The customer gus.silva@mail.test has moved to Oslo. Update the city, and send that customer's pending orders to "4 Fjord Lane, Oslo".`,
	reply:  "Done: the city and the pending order are updated.",
	done:   inDatabase(moveSQL),
	direct: inTurns(schemaSQL, moveSQL),
	words:  "execute sql",
	peer:   []string{peerSchema, "return " + peerSQL(moveSQL) + ".data.statements.map(s => s.count)"},
}, {
	name:   "merge duplicates",
	prompt: "Some customers signed up twice with the same email. Keep the one with the lowest id, give it the others' orders, and delete the others.",
	reply:  "Done: 6 duplicates are merged.",
	done:   inDatabase(mergeSQL),
	direct: inTurns(schemaSQL, mergeSQL),
	words:  "execute sql",
	peer:   []string{peerSchema, "return " + peerSQL(mergeSQL) + ".data.statements.map(s => s.count)"},
}}
