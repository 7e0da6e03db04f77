// Drives the Go client that the first argument names. The line protocol is in docs/development.md.
package main

import (
	"bufio"
	"context"
	"io"
	"log"
	"os"
	"strings"
)

type client interface {
	produce(brokers []string, compression string)
	consume(untilEndOfInput context.Context, brokers []string, topic, group string)
}

type pair struct{ key, value []byte }

func main() {
	franz := franzGo{speaksKip848: os.Args[len(os.Args)-1] == "kip-848"}
	chosen := map[string]client{"franz-go": franz, "sarama": saramaClient{}}[os.Args[1]]
	role, brokers, rest := os.Args[2], strings.Split(os.Args[3], ","), os.Args[4:]
	if role == "produce" {
		chosen.produce(brokers, strings.Join(rest, ""))
		return
	}
	untilEndOfInput, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		must(io.Copy(io.Discard, os.Stdin))
	}()
	chosen.consume(untilEndOfInput, brokers, rest[0], rest[1])
}

// sends yields the topic and the records of each line of input.
func sends(yield func(string, []pair) bool) {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		words := strings.Fields(lines.Text())
		var pairs []pair
		for _, word := range words[1:] {
			key, value, _ := strings.Cut(word, "=")
			pairs = append(pairs, pair{[]byte(key), []byte(value)})
		}
		if !yield(words[0], pairs) {
			return
		}
	}
	check(lines.Err())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
