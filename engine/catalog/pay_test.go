package catalog

import (
	"strings"
	"testing"

	"mcpdelta/engine/value"
)

func TestWhatPays(t *testing.T) {
	for want, calls := range map[bool][]string{
		true: {
			"pay_invoice", "create_refund", "create_payment_intent", "place_order", "submit_order", "send_money", "transfer_funds",
			"transfer amount", "capture_payment", "checkout cart_id", "invoice_pay", "buy_domain", "send_eth amount", "execute_trade",
		},
		false: {"list_payments", "git_checkout branch", "capture_screenshot", "transfer_issue repo", "update_order", "send_email", "create_issue"},
	} {
		for _, call := range calls {
			name, param, _ := strings.Cut(call, " ")
			args, properties := &value.Object{}, &value.Object{}
			if param != "" {
				args, properties = value.Of(param, "1"), value.Of(param, value.Of("type", "string"))
			}
			tool := value.Of("name", name, "inputSchema", value.Of("type", "object", "properties", properties))
			if got := catalogOf(t, "["+tool.String()+"]").Pays(name, args); got != want {
				t.Errorf("%s pays: %v", call, got)
			}
		}
	}
}
