package login

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/colinmarc/hdfs/v2"

	"orcfan/storage/hdfs/internal/message"
)

// byToken logs in with this cluster's delegation token, if the process has one.
func (id *Identity) byToken(offer message.Message, accepted []Protection) (session Session, found bool, err error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if file == "" {
		return Session{}, false, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return Session{}, false, fmt.Errorf("HADOOP_TOKEN_FILE_LOCATION: %w", err)
	}
	tokens, err := parseTokens(data)
	if err != nil {
		return Session{}, false, fmt.Errorf("HADOOP_TOKEN_FILE_LOCATION names %s, which is no token file; make one with hdfs fetchdt", file)
	}
	for _, service := range id.serviceNames() {
		i := slices.IndexFunc(tokens, func(t *hdfs.Token) bool { return t.Kind == hdfs.HDFSDelegationTokenKind && t.Service == service })
		if i < 0 {
			continue
		}
		return Session{User: owner(tokens[i]), Source: "the delegation token in " + file, Offer: offer, Mechanism: &digest{
			user:     base64.StdEncoding.EncodeToString(tokens[i].Identifier),
			password: base64.StdEncoding.EncodeToString(tokens[i].Password),
			uri:      offer.Text("protocol") + "/" + offer.Text("serverId"),
			accepted: accepted,
		}}, true, nil
	}
	return Session{}, false, nil
}

// parseTokens reads a token file in either of Hadoop's two forms.
func parseTokens(data []byte) (tokens []*hdfs.Token, err error) {
	if body, ok := bytes.CutPrefix(data, []byte("HDTS\x01")); ok {
		credentials := message.New("hadoop.common.CredentialsProto", nil)
		_, err := credentials.Parse(body)
		for _, entry := range credentials.List("tokens") {
			t := entry.Get("token")
			tokens = append(tokens, &hdfs.Token{Identifier: t.Bytes("identifier"), Password: t.Bytes("password"), Kind: t.Text("kind"), Service: t.Text("service")})
		}
		return tokens, err
	}
	defer recoverAs(&err)
	credentials, err := hdfs.ParseCredentials(data)
	if err != nil {
		return nil, err
	}
	for _, token := range credentials.Tokens {
		tokens = append(tokens, token)
	}
	return tokens, nil
}

// recoverAs turns the panic of a library's parser on a damaged file into an error.
func recoverAs(err *error) {
	if recover() != nil {
		*err = fmt.Errorf("it is damaged")
	}
}

// serviceNames lists the labels that a token for this cluster may bear.
func (id *Identity) serviceNames() []string {
	names := append([]string{"ha-hdfs:" + id.Cluster.Name}, id.Cluster.NameNodes...)
	for _, address := range id.Cluster.NameNodes {
		host, port, _ := net.SplitHostPort(address)
		ips, _ := net.LookupHost(host) // a NameNode that does not resolve matches by name alone
		for _, ip := range ips {
			names = append(names, ip+":"+port)
		}
	}
	return names
}

// owner reads the first field of a token's identifier, after a version byte.
// Its length takes one byte up to 127, and follows the byte 0x8f up to 255.
func owner(token *hdfs.Token) string {
	b := token.Identifier
	if len(b) > 2 && b[1] == 0x8f {
		b = b[1:]
	}
	if len(b) < 2 || len(b) < 2+int(b[1]) {
		return ""
	}
	return string(b[2 : 2+int(b[1])])
}
