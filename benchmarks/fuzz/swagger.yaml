swagger: "2.0"
host: example.org
basePath: /v1
schemes: [https]
consumes: [application/x-www-form-urlencoded]
securityDefinitions: {login: {type: basic}}
parameters:
  ids: {name: ids, in: query, type: array, collectionFormat: pipes, items: {type: integer}}
paths:
  /books:
    post:
      security: [{login: []}]
      parameters: [{$ref: "#/parameters/ids"}, {name: cover, in: formData, type: file}, {name: n, in: formData, type: number}]
    put:
      consumes: [application/json]
      parameters: [{name: body, in: body, schema: {type: array, items: {type: string}}}]
