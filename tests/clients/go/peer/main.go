// The benchmarks' peers from franz-go: `peer serve PORT` is kfake, and `peer assign LAYOUT` times balancers.
package main

import (
	"log"
	"os"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
)

func main() {
	if os.Args[1] == "assign" {
		timeBalancers(os.Args[2])
		return
	}
	port, err := strconv.Atoi(os.Args[2])
	check(err)
	_, err = kfake.NewCluster(kfake.Ports(port))
	check(err)
	time.Sleep(time.Hour)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
