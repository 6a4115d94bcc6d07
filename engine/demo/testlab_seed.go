package demo

import (
	"fmt"
	"strings"

	"mcpdelta/engine/value"
)

const (
	libraryLogin = "Folder/LIB-001#2"
	shopSite     = "https://shop.test/v2.3"
)

// seedTestlab gives the folder Folder, with a test case and the library that it
// uses, and for a size above 0 the folder Shop, with SHOP-001 and on. Each of
// those opens one address under shopSite, and every third checks the release in the footer.
func seedTestlab(size int) *value.Object {
	state := value.Of("folders", []any{}, "testcases", []any{}, "executions", []any{})
	folderTier.add(state, value.Of("test", "Folder", "description", "Examples"))
	seedLogin(state)
	seedLibrary(state)
	if size > 0 {
		folderTier.add(state, value.Of("test", "Shop", "description", "Regression tests of the web shop"))
	}
	for i := range size {
		seedPurchase(state, i)
	}
	return state
}

func addStep(testcase *value.Object, title string, more ...any) *value.Object {
	return stepTier.add(testcase, value.Of(append(more, "description", title)...))
}

func addAction(step *value.Object, action, operand string, more ...any) *value.Object {
	return actionTier.add(step, value.Of(append(more, "action", action, "value1", operand)...))
}

func addControl(action *value.Object, control, operand string, more ...any) {
	controlTier.add(action, value.Of(append(more, "control", control, "value1", operand)...))
}

func seedLogin(state *value.Object) {
	testcase := testcaseTier.add(state, value.Of("testFolder", "Folder", "testcase", "DEMO-001", "description", "Login with valid credentials",
		"application", "DemoShop", "status", "WORKING", "priority", 1, "countries", []string{"BE", "FR"}, "labels", []string{"smoke"}))
	propertyTier.add(testcase, value.Of("property", "email", "type", "text", "value1", "alice@demo.test", "countries", []string{"FR"}))
	addStep(testcase, "Login as Alice", "use", libraryLogin)
	click := addAction(addStep(testcase, "Check the welcome"), "click", "id=login-btn",
		"conditionOperator", "ifElementVisible", "conditionValue1", "id=login-btn", "waitBefore", 500, "description", "a comment")
	addControl(click, "verifyElementTextEqual", "id=welcome", "value2", "Welcome Alice", "isFatal", false)
}

func seedLibrary(state *value.Object) {
	testcase := testcaseTier.add(state, value.Of("testFolder", "Folder", "testcase", "LIB-001", "description", "Shared steps",
		"application", "DemoShop", "status", "WORKING"))
	addControl(addAction(addStep(testcase, "Open the shop", "isLibraryStep", true), "openUrl", "https://shop.test/"), "verifyTitle", "DemoShop")
	login := addStep(testcase, "Login as Alice", "isLibraryStep", true)
	addAction(login, "type", "id=email", "value2", "alice@demo.test")
	addAction(login, "keypress", "id=email", "value2", "ENTER")
}

func seedPurchase(state *value.Object, i int) {
	var (
		products = []string{"Kettle", "Lamp", "Backpack", "Notebook", "Headphones", "Umbrella", "Mug"}
		payments = []string{"card", "voucher", "transfer"}
		markets  = [][]string{{"FR"}, {"BE", "FR"}, {"BE", "FR", "NL"}, {"NL"}}
	)
	product, payment, quantity := products[i%len(products)], payments[i%len(payments)], fmt.Sprint(1+i%4)
	testcase := testcaseTier.add(state, value.Of("testFolder", "Shop", "testcase", fmt.Sprintf("SHOP-%03d", i+1),
		"description", fmt.Sprintf("Buy %s × %s by %s", quantity, product, payment), "application", "DemoShop", "status", "WORKING",
		"priority", 1+i%3, "countries", markets[i%len(markets)], "labels", []string{"regression"}))
	propertyTier.add(testcase, value.Of("property", "product", "type", "text", "value1", product))
	addStep(testcase, "Login as Alice", "use", libraryLogin)

	basket := addStep(testcase, "Fill the basket")
	open := addAction(basket, "openUrl", shopSite+"/products/"+strings.ToLower(product))
	addControl(open, "verifyElementTextEqual", "css=h1", "value2", "%property.product%")
	if i%3 == 0 {
		addControl(open, "verifyElementTextContains", "id=footer", "value2", "Release v2.3", "isFatal", false)
	}
	addAction(basket, "select", "id=quantity", "value2", quantity)
	addControl(addAction(basket, "click", "id=add-to-basket"), "verifyElementTextEqual", "id=basket-count", "value2", quantity)

	pay := addStep(testcase, "Pay by "+payment)
	if i%2 == 0 {
		addAction(pay, "click", "id=accept-terms", "conditionOperator", "ifElementVisible", "conditionValue1", "id=accept-terms")
	}
	addAction(pay, "select", "id=payment", "value2", payment)
	addControl(addAction(pay, "click", "id=pay-now", "waitAfter", 1000), "verifyTextInPage", "Thank you for your order")
}
