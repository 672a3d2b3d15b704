package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/internal/schema"
	"github.com/etasim/etasim/networks/presets"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the presets",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			table := newTable(c)
			for _, name := range presets.Names() {
				fmt.Fprintf(table, "%s\t%s\n", name, presets.Title(name))
			}
			return failed(table.Flush())
		},
	}
}

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "show PRESET",
		Short:     "Print a preset's TOML, to read or to edit",
		Args:      cobra.ExactArgs(1),
		ValidArgs: presets.Names(),
		RunE: func(c *cobra.Command, args []string) error {
			text, ok := presets.Text(args[0])
			if !ok {
				return schema.Unknown("preset", args[0], presets.Names())
			}
			_, err := fmt.Fprint(c.OutOrStdout(), text)
			return failed(err)
		},
	}
}

// completeSource offers the presets, and files too.
func completeSource(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return presets.Names(), cobra.ShellCompDirectiveDefault
}
