// Command reference prints docs/settings.md.
package main

import (
	"fmt"

	"github.com/swell/swell/config/settings"
)

func main() { fmt.Print(settings.Reference()) }
