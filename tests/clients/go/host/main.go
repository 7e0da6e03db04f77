// Runs consumers of the Go client that the first argument names.
// The line protocol is in crates/fidelity/tests/members/real.rs.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

type library interface {
	// open checks the settings. What it returns consumes until the context ends, and then closes.
	open(m *member, topics []string, given settings) (func(context.Context), error)
	defaults() map[string]any
	deal(assignor string, counts map[string]int32, members []subscriber) map[string]partitions
}

type (
	settings   map[string]string
	partitions = map[string][]int32
)

type subscriber struct {
	id, instance string
	topics       []string
}

type member struct {
	name    string
	resumes chan struct{}
	close   context.CancelFunc
	stallMs atomic.Int64
	// addTopics is set by a client that can change its topics while it runs.
	addTopics atomic.Value
}

func main() {
	chosen := map[string]library{"franz-go": franzGo{}, "sarama": saramaLibrary{}}[os.Args[1]]
	members := map[string]*member{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		words := strings.Fields(lines.Text())
		command, name, rest := words[0], words[1], words[2:]
		if members[name] == nil {
			members[name] = &member{name: name, resumes: make(chan struct{}, 1)}
		}
		switch m := members[name]; command {
		case "start", "check":
			var ctx context.Context
			ctx, m.close = context.WithCancel(context.Background())
			if command == "check" {
				m.close()
			}
			go m.run(ctx, chosen, strings.Split(rest[0], ","), readSettings(rest[1:]))
		case "subscribe":
			m.addTopics.Load().(func(...string))(strings.Split(rest[0], ",")...)
		case "close":
			m.close()
		case "resume":
			m.resumes <- struct{}{}
		case "stall":
			m.stallMs.Store(number(rest[0]))
		case "defaults":
			for key, value := range chosen.defaults() {
				if duration, isTime := value.(time.Duration); isTime {
					value = duration.Milliseconds()
				}
				m.report("default", key, value)
			}
			m.report("closed")
		case "deal":
			for id, share := range chosen.deal(rest[0], readCounts(rest[1]), readSubscribers(rest[2:])) {
				m.report("share", id, listed(share))
			}
			m.report("closed")
		default:
			log.Fatal("unknown command: ", command)
		}
	}
}

func (m *member) run(ctx context.Context, chosen library, topics []string, given settings) {
	if consume, err := chosen.open(m, topics, given); err != nil {
		m.report("failed", -1, err)
	} else {
		consume(ctx)
	}
	m.report("closed")
}

func (m *member) process(topic string, partition int32, offset int64) {
	time.Sleep(time.Duration(m.stallMs.Swap(0)) * time.Millisecond)
	m.report("read", fmt.Sprintf("%s:%d", topic, partition), offset)
}

func (m *member) callback(kind string, share partitions) {
	m.report(kind, listed(share))
	<-m.resumes
}

func (m *member) report(words ...any) {
	fmt.Print("member ", m.name, " ", fmt.Sprintln(words...))
}

func listed(share partitions) string {
	var words []string
	for topic, numbers := range share {
		for _, partition := range numbers {
			words = append(words, fmt.Sprintf("%s:%d", topic, partition))
		}
	}
	return strings.Join(words, " ")
}

func readSettings(pairs []string) settings {
	given := settings{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		given[key] = value
	}
	return given
}

func readCounts(list string) map[string]int32 {
	counts := map[string]int32{}
	for topic, count := range readSettings(strings.Split(list, ",")) {
		counts[topic] = int32(number(count))
	}
	return counts
}

func readSubscribers(words []string) (members []subscriber) {
	for _, word := range words {
		parts := strings.Split(word, "/")
		members = append(members, subscriber{parts[0], parts[1], strings.Split(parts[2], ",")})
	}
	return members
}

func milliseconds(text string) time.Duration {
	return time.Duration(number(text)) * time.Millisecond
}

func number(text string) int64 {
	return must(strconv.ParseInt(text, 10, 64))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
