package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const budget = time.Second

type layout struct {
	Topics  map[string]int32
	Members []struct {
		ID         string
		Topics     []string
		Owned      map[string][]int32
		Generation int32
	}
}

// Each line of input names a balancer. crates/bench/src/assign.rs reads the answers.
func timeBalancers(path string) {
	text, err := os.ReadFile(path)
	check(err)
	var group layout
	check(json.Unmarshal(text, &group))
	// As the JVM has, it gets room enough that the collector seldom runs.
	debug.SetGCPercent(400)
	balancers := map[string]kgo.GroupBalancer{}
	for _, it := range []kgo.GroupBalancer{kgo.RangeBalancer(), kgo.RoundRobinBalancer(), kgo.StickyBalancer(), kgo.CooperativeStickyBalancer()} {
		balancers[it.ProtocolName()] = it
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		timeBalancer(balancers[input.Text()], group)
	}
}

func timeBalancer(balancer kgo.GroupBalancer, group layout) {
	var members []kmsg.JoinGroupResponseMember
	for _, it := range group.Members {
		metadata := balancer.JoinGroupMetadata(it.Topics, it.Owned, it.Generation)
		members = append(members, kmsg.JoinGroupResponseMember{MemberID: it.ID, ProtocolMetadata: metadata})
	}
	slices.SortFunc(members, func(a, b kmsg.JoinGroupResponseMember) int { return strings.Compare(a.MemberID, b.MemberID) })
	var times []time.Duration
	var plan kgo.IntoSyncAssignment
	for began := time.Now(); len(times) < 2 || time.Since(began) < budget; {
		// Decoding the subscriptions is off the clock.
		decoded, _, err := balancer.MemberBalancer(members)
		check(err)
		if len(times) == 0 {
			fmt.Println("begun")
		}
		start := time.Now()
		plan, err = decoded.(kgo.GroupMemberBalancerOrError).BalanceOrError(group.Topics)
		times = append(times, time.Since(start))
		check(err)
		if len(times) == 1 {
			fmt.Println("ended")
		}
	}
	warm := times[len(times)/2:]
	slices.Sort(warm)
	fmt.Println(warm[len(warm)/2].Nanoseconds(), countOwned(plan.(*kgo.BalancePlan), group), 0)
}

func countOwned(plan *kgo.BalancePlan, group layout) (count int) {
	isOwned := map[string][]bool{}
	for topic, partitions := range group.Topics {
		isOwned[topic] = make([]bool, partitions)
	}
	shares := plan.AsMemberIDMap()
	for _, member := range group.Members {
		for topic, partitions := range shares[member.ID] {
			if len(partitions) > 0 && !slices.Contains(member.Topics, topic) {
				log.Fatalf("%s does not subscribe to %s", member.ID, topic)
			}
			for _, partition := range partitions {
				if isOwned[topic][partition] {
					log.Fatalf("%s %d has two owners", topic, partition)
				}
				isOwned[topic][partition] = true
				count++
			}
		}
	}
	return count
}
