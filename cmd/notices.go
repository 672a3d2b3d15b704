package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/etasim/etasim/cmd/internal/notices"
)

func noticesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "notices",
		Short: "Print the licences of the code, fonts and data by others that etasim contains",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := io.WriteString(c.OutOrStdout(), notices.Text)
			return failed(err)
		},
	}
}
