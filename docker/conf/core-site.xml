<!-- With HADOOP_CONF_DIR set to this folder, a client on the host reaches the cluster of docker-compose.yml. -->
<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://localhost:8020</value></property>
</configuration>
