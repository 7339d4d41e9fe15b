import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.Credentials;

/** Saves the tokens that a job would get for a cluster, its KMS's included: URL FORMAT FILE. */
public class FetchTokens {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    Credentials tokens = new Credentials();
    FileSystem.get(new URI(args[0]), conf).addDelegationTokens("orcfan", tokens);
    tokens.writeTokenStorageFile(new Path("file://" + args[2]), conf, Credentials.SerializedFormat.valueOf(args[1]));
  }
}
