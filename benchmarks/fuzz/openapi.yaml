openapi: 3.0.3
servers:
  - url: "https://{region}.example.org/v1"
    variables: {region: {default: eu}}
security: [{key: []}, {oauth: [read]}]
paths:
  /books/{id}:
    parameters:
      - {name: id, in: path, required: true, style: matrix, schema: {type: integer, minimum: 1, exclusiveMinimum: true}}
    get:
      operationId: getBook
      tags: [books]
      summary: One book
      parameters:
        - {name: filter, in: query, style: deepObject, explode: true, schema: {$ref: "#/components/schemas/Book"}}
        - {name: X-Trace, in: header, schema: {type: string, pattern: "^[a-z]+$", maxLength: 9}}
        - {name: seen, in: cookie, content: {application/json: {schema: {type: array, items: {enum: [1, a]}}}}}
      responses: {"200": {content: {application/json: {}}}}
    put:
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Book"}}}
    post:
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {cover: {type: string, format: binary}, note: {type: object}}}
            encoding: {cover: {contentType: image/png}, note: {style: form}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
  schemas:
    Book:
      required: [title]
      additionalProperties: false
      allOf: [{properties: {price: {type: number, multipleOf: 0.5, nullable: true, default: 1}}}]
      properties:
        title: &text {type: string, example: Emma}
        id: {<<: *text, readOnly: true}
        sequel: {oneOf: [{$ref: "#/components/schemas/Book"}, {not: {type: object}}]}
