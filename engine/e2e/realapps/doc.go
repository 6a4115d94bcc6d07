// Package realapps holds the tests that drive other people's MCP programs: the
// real AI apps, against a scripted model, and the protocol's conformance suite.
// They run only with MCPDELTA_TEST_APPS=1, on Node.js 22, as .ci/run apps does.
package realapps
