package traffic

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const longestName = 256

// serviceName joins the parts with slashes. It is safe to print.
func serviceName(c *cells, parts ...column) (string, error) {
	var name string
	for _, part := range parts {
		switch text := c.text(part); {
		case text == "":
			return "", c.blame(part, errors.New("want a name"))
		case len(text) > longestName:
			return "", c.blame(part, fmt.Errorf("a name has at most %d bytes", longestName))
		case name == "":
			name = text
		default:
			name += "/" + text
		}
	}
	return printable(norm.NFC.String(name)), nil
}

// printable quotes a text that could steer a terminal, or is not UTF-8.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}
